-- Calls, closures, tables, strings, sorting, errors and coroutines, in one round of work.

local function tree(depth)
    return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end

local function size(node)
    return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end

local Vector = {}
Vector.__index = Vector

function Vector.__add(a, b)
    return setmetatable({ x = a.x + b.x, y = a.y + b.y }, Vector)
end

function Vector:length()
    return math.sqrt(self.x * self.x + self.y * self.y)
end

local function primes(limit)
    local composite, count = {}, 0
    for i = 2, limit do
        if not composite[i] then
            count = count + 1
            for multiple = i * i, limit, i do composite[multiple] = true end
        end
    end
    return count
end

local function words(seed)
    local list, counts, distinct = {}, {}, 0
    for i = 1, 2000 do
        seed = (seed * 1103515245 + 12345) % 2147483648
        list[i] = string.format("w%x", seed % 701)
    end
    table.sort(list)
    for word in table.concat(list, " "):gmatch("%w+") do
        distinct = distinct + (counts[word] and 0 or 1)
        counts[word] = (counts[word] or 0) + 1
    end
    return distinct
end

function round(number)
    local sum = size(tree(11)) + primes(20000) + words(number)
    local position, step = setmetatable({ x = 0, y = 0 }, Vector), { x = 3, y = 4 }
    local squares = coroutine.wrap(function()
        for i = 1, 500 do coroutine.yield(i * i) end
    end)

    for _ = 1, 5000 do position = position + step end
    for i = 1, 500 do
        sum = sum + squares() + (pcall(assert, i % 10 ~= 0) and 1 or 0)
    end
    return sum + math.floor(position:length())
end
