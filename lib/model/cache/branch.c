/* A saturating counter as a Markov chain.  Each taken branch moves it up and each other one down,
   so the flow between neighbours balances when each state has p / (1 - p) times the share of the
   one below.  */
#include "lib/model/cache/machine.h"

#include <math.h>

/* Relative to the likeliest state's, so that nothing overflows.  */
static double weight_of(double p, unsigned states, unsigned state)
{
    if (!(p >= 0 && p <= 1) || states < 2)
        return NAN;
    return p <= 0.5 ? pow(p / (1 - p), state) : pow((1 - p) / p, states - 1 - state);
}

void tagprof_branch_distribution(double p, unsigned states, double *shares)
{
    double sum = 0;

    for (unsigned state = 0; state < states; state++)
        sum += shares[state] = weight_of(p, states, state);
    for (unsigned state = 0; state < states; state++)
        shares[state] /= sum;
}

double tagprof_branch_miss_rate(double p, unsigned states)
{
    double wrong = 0;
    double sum = 0;

    for (unsigned state = 0; state < states; state++) {
        const double weight = weight_of(p, states, state);
        const unsigned above = states - 1 - state;

        wrong += weight * (state < above ? p : state > above ? 1 - p : 0.5);
        sum += weight;
    }
    return states ? wrong / sum : NAN;
}

double tagprof_branch_cost(const tagprof_machine *machine, double p)
{
    return machine->penalty * tagprof_branch_miss_rate(p, machine->states);
}
