/* property.c includes this twice, to make the function RUN with a PIPELINE and without.  */
static void RUN(const struct step *steps, int count, struct state *state)
{
    double sums[MOST_STEPS] = {0};
    double *spare = NULL;
    double peak = 1;
    double seen = 0;

#if PIPELINE
#pragma tagprof pipeline begin
#endif
    for (int i = 0; i < count; i++) {
        const struct step *step = &steps[i];
        const long n = step->n;
        const double *a = state->memory + step->a;
        double *b = state->memory + step->b;
        double *out = state->memory + step->out;
        switch (step->kind) {
        case 0:
            thirds(out, a, n);
            break;
        case 1:
            accumulate(n, a, step->stride, out, step->out_stride);
            break;
        case 2:
            add_ends(n, a, step->m, out);
            break;
        case 3:
            subtract_ends(n, a, step->m, out);
            break;
        case 4:
            copy_padded(n, a, step->m, out);
            break;
        case 5:
            sums[i] = sum(n, a);
            break;
        case 6:
            peak = largest(n, a);
            break;
        case 7:
            scale(n, a, fabs(peak) < 2 ? peak : 0.5, out);
            break;
        case 8:
            count_negative(n, a, &state->negatives);
            break;
        case 9:
            free(spare);
            spare = negated(n, a);
            add(n, spare, b, out);
            break;
        case 10:
            weigh(n, step->stride, out, 3, a, 0);
            break;
        case 11:
            weigh(step->stride, n, out, LONGEST, a, 1);
            break;
        case 12:
            seen += a[step->m];
            break;
        case 13:
            b[step->m] = i;
            break;
        case 14:
            gain = step->stride - 1.5;
            amplify(n, out);
            break;
        case 15:
        case 16:
            scale(n, a, -0.75, out);
            break;
        default:
            add(n, a, b, out);
        }
    }
#if PIPELINE
#pragma tagprof pipeline end
#endif
    memcpy(state->sums, sums, sizeof sums);
    state->seen = seen + peak;
    free(spare);
}

#undef RUN
#undef PIPELINE
