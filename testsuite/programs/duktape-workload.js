// One round exercises most of an ECMAScript 5 engine. It avoids Math's transcendental functions,
// whose last bit may depend on the processor.

var seed = 1;

function random(limit) {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
}

function mix(hash, value) {
    return (hash * 31 + value) >>> 0;
}

function hashText(text) {
    var hash = text.length;
    for (var i = 0; i < text.length; i += 7)
        hash = mix(hash, text.charCodeAt(i));
    return hash;
}

function word() {
    var syllables = ['ta', 'pro', 'fi', 'ler', 'co', 'un', 'gra', 'ph', 'ed', 'ge'];
    var text = '';
    for (var left = 1 + random(3); left > 0; left--)
        text += syllables[random(syllables.length)];
    return text;
}

function generate(count, make) {
    var items = [];
    while (items.length < count)
        items.push(make(items.length));
    return items;
}

function closures() {
    var steps = generate(20, function (index) {
        var calls = 0;
        return function (value) { return (value * 3 + index + calls++) & 0xffff; };
    });
    var composed = steps.reduce(function (first, second) {
        return function (value) { return second(first(value)); };
    });
    return generate(25, composed).filter(function (value) { return value % 3; }).reduce(mix, 0);
}

function strings() {
    var counts = {};
    generate(120, word).join(' ').toUpperCase().split(' ').forEach(function (each) {
        counts[each] = (counts[each] || 0) + 1;
    });
    return hashText(Object.keys(counts).map(function (key) {
        return key.charAt(0) + key.slice(1).toLowerCase() + '=' + counts[key].toString(2);
    }).join());
}

function regexps() {
    var log = generate(25, function () {
        return 'GET /' + word() + '/' + word() + '?id=' + random(9999) + ' ' + (200 + random(5));
    }).join('\n');
    var request = /^(GET|PUT) \/(\w+)\/([a-z]+)\?id=(\d+) 20[0-3]$/gm;
    var hash = 0;
    for (var match; (match = request.exec(log)); )
        hash = mix(hash, match[2].length + parseInt(match[4], 10));
    return mix(hash, hashText(log.replace(/[aeiou]+/g, '<$&>')));
}

function Tree(key) {
    this.key = key;
    this.left = this.right = null;
}

Tree.prototype.insert = function (key) {
    var side = key < this.key ? 'left' : 'right';
    if (this[side])
        this[side].insert(key);
    else
        this[side] = new Tree(key);
};

Object.defineProperty(Tree.prototype, 'height', {
    get: function () {
        return 1 + Math.max(this.left ? this.left.height : 0, this.right ? this.right.height : 0);
    }
});

function objects() {
    var tree = new Tree(500);
    tree.root = tree; // A cycle, which only the mark-and-sweep collector can free.
    for (var i = 0; i < 100; i++)
        tree.insert(random(1000));
    return tree.height;
}

function exceptions() {
    function descend(depth) {
        if (depth > 0)
            return descend(depth - 1) + 1;
        switch (random(4)) {
        case 0: throw new RangeError('too deep');
        case 1: return null.missing;
        case 2: throw 'a string';
        default: return 0;
        }
    }
    var hash = 0;
    for (var i = 0; i < 40; i++) {
        try {
            hash = mix(hash, descend(random(6)));
        } catch (error) {
            hash = mix(hash, error instanceof Error ? error.name.length : 1);
        } finally {
            hash = mix(hash, i);
        }
    }
    return hash;
}

function sorting() {
    var numbers = generate(120, function () { return random(100000); });
    numbers.sort(function (a, b) { return a - b; });
    return mix(numbers.reduce(mix, 0), hashText(generate(40, word).sort().join()));
}

function json() {
    var orders = generate(25, function (id) {
        return {id: id, item: word(), price: random(10000) / 100, tags: [word(), id % 2 === 0]};
    });
    return hashText(JSON.stringify(JSON.parse(JSON.stringify(orders, null, 2))));
}

function arithmetic() {
    var composite = new Uint8Array(1000);
    var sum = 0;
    for (var n = 2; n < composite.length; n++) {
        if (composite[n])
            continue;
        sum += Math.sqrt(n);
        for (var multiple = n * n; multiple < composite.length; multiple += n)
            composite[multiple] = 1;
    }
    return Math.floor(sum);
}

function runRound(round) {
    var parts = [closures, strings, regexps, objects, exceptions, sorting, json, arithmetic];
    return parts.reduce(function (hash, part) { return mix(hash, part()); }, round);
}
