/* Sinkhorn's iteration finds factors for the rows and columns of a positive matrix that make each
   of them sum to one.  A round sums along the rows and then down the columns.  Plain calls read the
   matrix twice for that; the pipeline reads each band of rows once, and adds up the bands' column
   sums at the end of the stage.  */
#include "timing.h"

#include <math.h>
#include <tagprof-split-cblas.h>

enum {
    COLUMNS = 500,
    ROUNDS = 20
};

/* clang-format off */
#pragma tagprof splittable(n: SizeSplit(n), k: _, a: ArraySplit(n), mut out: ArraySplit(n))
/* clang-format on */
static void divide_into(int n, double k, const double *a, double *out)
{
    for (int i = 0; i < n; i++)
        out[i] = k / a[i];
}

/* clang-format off */
#pragma tagprof splittable(n: SizeSplit(n), a: ArraySplit(n), b: ArraySplit(n)) -> ReduceSplit(max)
/* clang-format on */
static double furthest_from_one(int n, const double *a, const double *b)
{
    double furthest = 0;

    for (int i = 0; i < n; i++)
        furthest = fmax(furthest, fabs(a[i] * b[i] - 1));
    return furthest;
}

/* Rows are to sum to 1, and columns to their share of that.  Returns the worst row's last error. */
static double balance(int rows, const double *matrix, double *row_factors, double *column_factors,
                      double *row_sums)
{
    double column_sums[COLUMNS];
    double error = 0;

#pragma tagprof pipeline begin
    for (int round = 0; round < ROUNDS; round++) {
        cblas_dgemv(CblasRowMajor, CblasNoTrans, rows, COLUMNS, 1, matrix, COLUMNS, column_factors,
                    1, 0, row_sums, 1);
        error = furthest_from_one(rows, row_sums, row_factors);
        divide_into(rows, 1, row_sums, row_factors);
        cblas_dgemv(CblasRowMajor, CblasTrans, rows, COLUMNS, 1, matrix, COLUMNS, row_factors, 1, 0,
                    column_sums, 1);
        divide_into(COLUMNS, (double)rows / COLUMNS, column_sums, column_factors);
    }
#pragma tagprof pipeline end
    return error;
}

int main(int argc, char **argv)
{
    const int rows = size_argument(argc, argv, 100000);
    double *matrix = allocate((size_t)rows * COLUMNS, sizeof *matrix);
    double *row_factors = allocate(rows, sizeof *row_factors);
    double *row_sums = allocate(rows, sizeof *row_sums);
    double column_factors[COLUMNS];
    double first_column = 0;

    for (size_t i = 0; i < (size_t)rows * COLUMNS; i++)
        matrix[i] = drand48() * (double)(1 + i % COLUMNS);
    for (int i = 0; i < COLUMNS; i++)
        column_factors[i] = 1;

    const double start = now();
    const double error = balance(rows, matrix, row_factors, column_factors, row_sums);
    print_time(start);

    for (int i = 0; i < rows; i++)
        first_column += row_factors[i] * matrix[(size_t)i * COLUMNS] * column_factors[0];
    printf("rows are within %.9f of 1\nthe first column sums to %.6f\n", error, first_column);
    free(matrix);
    free(row_factors);
    free(row_sums);
    return 0;
}
