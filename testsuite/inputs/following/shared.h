/* Code with no tags of its own, for the programs that test counts by tag.  Each of those calls leaf
   a known number of times under each tag.  */
#ifndef TAGPROF_TESTSUITE_FOLLOWING_SHARED_H
#define TAGPROF_TESTSUITE_FOLLOWING_SHARED_H

#ifdef __cplusplus
extern "C" {
#endif

/* shared.c.  The second calls the first so many TIMES, and the third does so and then calls THEN.
 */
void leaf(void);
void work(int times);
void work_then(int times, void (*then)(void));

/* foreign.c, which is built without the plugin, and keeps values of its own in the tag register.
   The second calls CALLBACK DEPTH frames down, and returns when that does or calls the third.  */
void foreign_each(int times, void (*callback)(void));
void foreign_protect(int depth, void (*callback)(void));
void foreign_fail(void);

/* A change of stacks under a name that the plugin does not know.  */
struct foreign_stack;
struct foreign_stack *foreign_new_stack(void (*body)(void));
void foreign_change(struct foreign_stack *from, struct foreign_stack *to);

#ifdef __cplusplus
}
#endif

#endif
