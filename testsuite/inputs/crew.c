/* Three named threads share work unevenly: 10, 20 and 60 page faults.  Before that, main has 5.  */
#include "faults.h"

#include <pthread.h>

volatile long sink;

__attribute__((noipa)) void parse_number(void)
{
    sink++;
}

__attribute__((noipa)) void parse_list(int length)
{
    while (length--)
        parse_number();
    inlined_faults(1);
}

__attribute__((noipa)) void emit(int count)
{
    inlined_faults(count);
}

static void *work(void *share)
{
    pthread_setname_np(pthread_self(), (long)share < 60 ? "light" : "heavy");
    emit((int)(long)share);
    return NULL;
}

int main(void)
{
    static void *const shares[] = {(void *)10, (void *)20, (void *)60};
    pthread_t threads[3];

    for (int i = 0; i < 5; i++)
        parse_list(1000);
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, work, shares[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
