/* What `tag` covers, as C and as C++.  Each line that calls work() says which tag it should have.
 */
static volatile int sink;

static __attribute__((noinline)) int work(void)
{
    return sink++;
}

#define NAME "expanded"
#define OPEN {
#define CLOSE }
#define PRAGMA(text) _Pragma(#text)
#define TAGGED(name, statement) PRAGMA(tagprof tag(t, name)) statement

#pragma tagprof tag(t, "function")
static void whole_function(void)
{
    work(); /* expect function */
#pragma tagprof tag(t, "inner")
    work(); /* expect inner */
    work(); /* expect function */
}

static void after_function(void)
{
    work(); /* expect null */
}

#pragma tagprof begin(t, "file")
static void first_in_region(void)
{
    work(); /* expect file */
}

static void second_in_region(void)
{
    work(); /* expect file */
}
#pragma tagprof end(t)

static void arms(int choice)
{
    switch (choice) {
#pragma tagprof tag(t, "low")
    case 0:
    case 1:
        work(); /* expect low */
        work(); /* expect low */
        break;
    case 2:
        work(); /* expect null */
                /* fall through */
#pragma tagprof tag(t, "rest")
    default:
        sink--;
        work(); /* expect rest */
    }
    work(); /* expect null */
}

static void declaration(void)
{
#pragma tagprof tag(t, "declaration")
    int first = work(); /* expect declaration */
    int other = work(); /* expect null */

    sink = first + other;
}

static void array_after_label(int size)
{
    goto label;
label:
    sink++;
#pragma tagprof tag(t, "array")
    char array[size + work()]; /* expect array */
    array[0] = (char)work();   /* expect null */
    sink = (unsigned char)array[0];
}

static void statements(void)
{
    int i;

#pragma tagprof tag(t, "block")
    {
        work(); /* expect block */
        work(); /* expect block */
    }
    work(); /* expect null */
#pragma tagprof tag(t, "for")
    for (i = 0; i < 2; i++) {
        work(); /* expect for */
    }
    work(); /* expect null */
#pragma tagprof tag(t, "if")
    if (sink < 0)
        sink = 0;
    else
        work(); /* expect if */
    work();     /* expect null */
#pragma tagprof tag(t, "do")
    do
        work(); /* expect do */
    while (sink < 0);
    /* clang-format off */
    if (sink >= 0)
#if __GNUC__ < 12
    {
#endif
#pragma tagprof tag(t, "body")
        work(); /* expect body */
#if __GNUC__ < 12
    }
#endif
    work();     /* expect null */
#pragma tagprof tag(t, NAME)
    while (i--) OPEN
        work(); /* expect expanded */
        sink--;
    CLOSE
    work(); /* expect null */
    TAGGED("macro", work()); /* expect macro */
    work(); /* expect null */
    _Pragma("tagprof begin(t, \"a\" \"b\")")
    work(); /* expect ab */
    _Pragma("tagprof end(t)")
    /* clang-format on */
}

int main(void)
{
    whole_function();
    after_function();
    first_in_region();
    second_in_region();
    arms(0);
    arms(2);
    declaration();
    array_after_label(1);
    statements();
    return 0;
}
