/* Runs the JavaScript file that it is given, and prints its value.  */
#include <duktape.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    static char script[1 << 20];
    FILE *file = count == 2 ? fopen(arguments[1], "r") : NULL;

    if (!file) {
        fputs("usage: run SCRIPT, which must be a file that can be read\n", stderr);
        return 2;
    }

    const size_t size = fread(script, 1, sizeof script, file);
    duk_context *context = duk_create_heap_default();
    const int status = duk_peval_lstring(context, script, size);

    puts(duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    fclose(file);
    return status != 0;
}
