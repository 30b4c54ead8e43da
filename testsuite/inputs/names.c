/* Names that would be markup, separators or formulas if they did not stay text.  */
#include "faults.h"

#pragma tagprof flow(name, "</script>", "=1+1")

int main(void)
{
#pragma tagprof tag(name, "</script>")
    faults(1); /* </script><img src=x onerror="document.title='broken'"> <!-- */
#pragma tagprof tag(name, "a;b")
    faults(2);
#pragma tagprof tag(name, "\"x\",y")
    faults(3);
#pragma tagprof tag(name, "=1+1")
    faults(4);
#pragma tagprof tag(name, "two\nlines")
    faults(5);
    return 0;
}
