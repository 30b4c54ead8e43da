/* One loop, with other trips and another branch under each of two tags.  */
static volatile int sink;

__attribute__((noipa)) void scan(int length, int period)
{
    for (int i = 0; i < length; i++)
        if (i % period == 0)
            sink = i;
}

int main(int count, char **arguments)
{
    (void)arguments;
    for (int i = 0; i < 3 * count; i++) {
#pragma tagprof tag(query, "long")
        scan(100, 10);
    }
    for (int i = 0; i < 50; i++) {
#pragma tagprof tag(query, "short")
        scan(4, 2);
    }
    return 0;
}
