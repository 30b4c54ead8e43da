// C++ coroutines.  GCC makes three functions of each: the ramp, which has its name and creates its
// frame; the actor, which has its body and starts with a switch on where it was suspended; and one
// that has the actor destroy it.
#ifndef TAGPROF_PLUGIN_TAGS_COROUTINES_H
#define TAGPROF_PLUGIN_TAGS_COROUTINES_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// In a unit that includes tagprof.h, each coroutine's frame then has a struct coroutine_tags.
void make_room_in_coroutines();

bool is_actor(tree function);

// Whether FUN is a ramp or a destroyer, which have none of the user's statements.
bool is_coroutine_helper(const function *fun);

location_t end_of_function(const function *fun);

// GCC gives what it adds to an actor, and each use of a variable there, the location of the
// coroutine's name or of its end.
bool is_made_for_coroutine(const function *fun, location_t location);

// Whether STATEMENT is the tail call with which the current function, an actor, hands its thread to
// another coroutine.
bool is_transfer(const gimple *statement);

// Where an actor stops and goes on, before SSA.  Any other function has none of these.
struct suspensions {
    explicit suspensions(function *fun);

    // The statement that leads up to each co_await's suspension, and the edges from the switches
    // that resume and destroy it there.
    std::map<const gimple *, std::vector<edge>> awaits;
    std::map<const_edge, const gimple *> resumptions; // The inverse.
    std::set<basic_block> suspending;                 // Those that only such a statement leads to.
    const gimple *last = nullptr;                     // The same for the final suspension.
};

// Has an actor's run-time tags last through its suspensions.  False if it has no room for them.
bool resume_tags(function *fun);

} // namespace tagprof

#endif
