// Templates, destructors and exceptions, for comparison with gcov.
namespace
{

int total;

struct guard {
    explicit guard(int amount) : m_amount(amount)
    {
    }

    guard(const guard &) = delete;
    guard &operator=(const guard &) = delete;

    ~guard()
    {
        total += m_amount;
    }

    int m_amount;
};

constexpr int cube(int number)
{
    return number * number * number;
}

template <typename Number> Number clamp(Number number)
{
    if (number > 3 && number < 9)
        return number;
    return cube(2);
}

void check(int number)
{
    const guard held(number);

    if (number % 5 == 0)
        throw number;
    if (number % 7 == 0)
        throw "seven";
    total += clamp(number) + int(clamp(number / 2.0));
}

void sieve(int number)
{
    try {
        check(number);
        total++;
    } catch (const char *) {
        total--;
    }
}

} // namespace

int main()
{
    auto note = [](int number) {
        total += number;
        return total;
    };

    for (int i = 0; i < 40; i++) {
        try {
            sieve(i);
        } catch (int number) {
            note(number);
        }
    }
    return total == 0;
}
