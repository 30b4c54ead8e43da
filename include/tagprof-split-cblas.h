/* Split annotations for CBLAS: level 1, and the level 2 calls that work a row at a time.  Include
   this in place of <cblas.h>, or after it.  See tagprof-split(7).

   Complex vectors are passed as void *, so their annotations give sizes in bytes.  */
#ifndef TAGPROF_SPLIT_CBLAS_H
#define TAGPROF_SPLIT_CBLAS_H

#include <cblas.h>

#ifdef __TAGPROF__
/* clang-format off */

#pragma tagprof splittable(n: SizeSplit(n), alpha: _, x: StridedSplit(n, incx), incx: _, \
        mut y: StridedSplit(n, incy), incy: _) \
    for cblas_saxpy, cblas_daxpy

#pragma tagprof splittable(n: SizeSplit(n), alpha: _, mut x: StridedSplit(n, incx), incx: _) \
    for cblas_sscal, cblas_dscal

#pragma tagprof splittable(n: SizeSplit(n), x: StridedSplit(n, incx), incx: _, \
        mut y: StridedSplit(n, incy), incy: _) \
    for cblas_scopy, cblas_dcopy

#pragma tagprof splittable(n: SizeSplit(n), mut x: StridedSplit(n, incx), incx: _, \
        mut y: StridedSplit(n, incy), incy: _) \
    for cblas_sswap, cblas_dswap

#pragma tagprof splittable(n: SizeSplit(n), mut x: StridedSplit(n, incx), incx: _, \
        mut y: StridedSplit(n, incy), incy: _, c: _, s: _) \
    for cblas_srot, cblas_drot

#pragma tagprof splittable(n: SizeSplit(n), mut x: StridedSplit(n, incx), incx: _, \
        mut y: StridedSplit(n, incy), incy: _, p: Whole(5)) \
    for cblas_srotm, cblas_drotm

#pragma tagprof splittable(n: SizeSplit(n), x: StridedSplit(n, incx), incx: _, \
        y: StridedSplit(n, incy), incy: _) \
    -> ReduceSplit(sum) \
    for cblas_sdot, cblas_ddot, cblas_dsdot

#pragma tagprof splittable(n: SizeSplit(n), alpha: _, x: StridedSplit(n, incx), incx: _, \
        y: StridedSplit(n, incy), incy: _) \
    -> ReduceSplit(sum) if (alpha == 0) \
    for cblas_sdsdot

#pragma tagprof splittable(n: SizeSplit(n), x: StridedSplit(n, incx), incx: _) \
    -> ReduceSplit(sum) \
    for cblas_sasum, cblas_dasum

#pragma tagprof splittable(n: SizeSplit(n), x: StridedSplit(n, incx), incx: _) \
    -> ReduceSplit(norm) \
    for cblas_snrm2, cblas_dnrm2

#pragma tagprof splittable(n: SizeSplit(n), alpha: Whole(8), x: StridedSplit(n, incx, 8), \
        incx: _, mut y: StridedSplit(n, incy, 8), incy: _) \
    for cblas_caxpy

#pragma tagprof splittable(n: SizeSplit(n), alpha: Whole(8), mut x: StridedSplit(n, incx, 8), \
        incx: _) \
    for cblas_cscal

#pragma tagprof splittable(n: SizeSplit(n), alpha: _, mut x: StridedSplit(n, incx, 8), incx: _) \
    for cblas_csscal

#pragma tagprof splittable(n: SizeSplit(n), x: StridedSplit(n, incx, 8), incx: _, \
        mut y: StridedSplit(n, incy, 8), incy: _) \
    for cblas_ccopy

#pragma tagprof splittable(n: SizeSplit(n), mut x: StridedSplit(n, incx, 8), incx: _, \
        mut y: StridedSplit(n, incy, 8), incy: _) \
    for cblas_cswap

#pragma tagprof splittable(n: SizeSplit(n), x: StridedSplit(n, incx, 8), incx: _, \
        y: StridedSplit(n, incy, 8), incy: _, mut out: ReduceSplit(sum, 2, float)) \
    for cblas_cdotu_sub, cblas_cdotc_sub

/* cblas_scasum stays a plain call: the Cooper Lake kernel of OpenBLAS 0.3.21 adds the wrong
   elements in its tail, so pieces would give another sum.  */

#pragma tagprof splittable(n: SizeSplit(n), x: StridedSplit(n, incx, 8), incx: _) \
    -> ReduceSplit(norm) \
    for cblas_scnrm2

#pragma tagprof splittable(n: SizeSplit(n), alpha: Whole(16), \
        x: StridedSplit(n, incx, 16), incx: _, mut y: StridedSplit(n, incy, 16), incy: _) \
    for cblas_zaxpy

#pragma tagprof splittable(n: SizeSplit(n), alpha: Whole(16), mut x: StridedSplit(n, incx, 16), \
        incx: _) \
    for cblas_zscal

#pragma tagprof splittable(n: SizeSplit(n), alpha: _, mut x: StridedSplit(n, incx, 16), incx: _) \
    for cblas_zdscal

#pragma tagprof splittable(n: SizeSplit(n), x: StridedSplit(n, incx, 16), incx: _, \
        mut y: StridedSplit(n, incy, 16), incy: _) \
    for cblas_zcopy

#pragma tagprof splittable(n: SizeSplit(n), mut x: StridedSplit(n, incx, 16), incx: _, \
        mut y: StridedSplit(n, incy, 16), incy: _) \
    for cblas_zswap

#pragma tagprof splittable(n: SizeSplit(n), x: StridedSplit(n, incx, 16), incx: _, \
        y: StridedSplit(n, incy, 16), incy: _, mut out: ReduceSplit(sum, 2, double)) \
    for cblas_zdotu_sub, cblas_zdotc_sub

#pragma tagprof splittable(n: SizeSplit(n), x: StridedSplit(n, incx, 16), incx: _) \
    -> ReduceSplit(sum) \
    for cblas_dzasum

#pragma tagprof splittable(n: SizeSplit(n), x: StridedSplit(n, incx, 16), incx: _) \
    -> ReduceSplit(norm) \
    for cblas_dznrm2

/* A matrix is split into its rows as they lie in memory: in column-major order, its columns.  Where
   each of those adds to all of y, gemv is a reduction.  */
#define TAGPROF_SPAN_(n, inc) ((n - 1) * inc + 1)

#pragma tagprof splittable(order: _, trans: _, m: SizeSplit(m), n: _, alpha: _, \
        a: MatrixSplit(m, n, 0, lda), lda: _, x: Whole(TAGPROF_SPAN_(n, incx)), incx: _, \
        beta: _, mut y: StridedSplit(m, incy), incy: _) \
    if (order == CblasRowMajor && trans == CblasNoTrans && incx > 0) \
    for cblas_sgemv, cblas_dgemv

#pragma tagprof splittable(order: _, trans: _, m: SizeSplit(m), n: _, alpha: _, \
        a: MatrixSplit(m, n, 0, lda), lda: _, x: StridedSplit(m, incx), incx: _, beta: _, \
        mut y: ReduceSplit(sum, n), incy: _) \
    if (order == CblasRowMajor && (trans == CblasTrans || trans == CblasConjTrans) && incy == 1) \
    for cblas_sgemv, cblas_dgemv

#pragma tagprof splittable(order: _, trans: _, m: _, n: SizeSplit(n), alpha: _, \
        a: MatrixSplit(n, m, 0, lda), lda: _, x: Whole(TAGPROF_SPAN_(m, incx)), incx: _, \
        beta: _, mut y: StridedSplit(n, incy), incy: _) \
    if (order == CblasColMajor && (trans == CblasTrans || trans == CblasConjTrans) && incx > 0) \
    for cblas_sgemv, cblas_dgemv

#pragma tagprof splittable(order: _, trans: _, m: _, n: SizeSplit(n), alpha: _, \
        a: MatrixSplit(n, m, 0, lda), lda: _, x: StridedSplit(n, incx), incx: _, beta: _, \
        mut y: ReduceSplit(sum, m), incy: _) \
    if (order == CblasColMajor && trans == CblasNoTrans && incy == 1) \
    for cblas_sgemv, cblas_dgemv

#pragma tagprof splittable(order: _, trans: _, m: SizeSplit(m), n: _, alpha: Whole(8), \
        a: MatrixSplit(m, n, 0, lda, 8), lda: _, x: Whole(TAGPROF_SPAN_(n, incx) * 8), incx: _, \
        beta: Whole(8), mut y: StridedSplit(m, incy, 8), incy: _) \
    if (order == CblasRowMajor && trans == CblasNoTrans && incx > 0) \
    for cblas_cgemv

#pragma tagprof splittable(order: _, trans: _, m: SizeSplit(m), n: _, alpha: Whole(8), \
        a: MatrixSplit(m, n, 0, lda, 8), lda: _, x: StridedSplit(m, incx, 8), incx: _, \
        beta: Whole(8), mut y: ReduceSplit(sum, 2 * n, float), incy: _) \
    if (order == CblasRowMajor && (trans == CblasTrans || trans == CblasConjTrans) && incy == 1) \
    for cblas_cgemv

#pragma tagprof splittable(order: _, trans: _, m: _, n: SizeSplit(n), alpha: Whole(8), \
        a: MatrixSplit(n, m, 0, lda, 8), lda: _, x: Whole(TAGPROF_SPAN_(m, incx) * 8), incx: _, \
        beta: Whole(8), mut y: StridedSplit(n, incy, 8), incy: _) \
    if (order == CblasColMajor && (trans == CblasTrans || trans == CblasConjTrans) && incx > 0) \
    for cblas_cgemv

#pragma tagprof splittable(order: _, trans: _, m: _, n: SizeSplit(n), alpha: Whole(8), \
        a: MatrixSplit(n, m, 0, lda, 8), lda: _, x: StridedSplit(n, incx, 8), incx: _, \
        beta: Whole(8), mut y: ReduceSplit(sum, 2 * m, float), incy: _) \
    if (order == CblasColMajor && trans == CblasNoTrans && incy == 1) \
    for cblas_cgemv

#pragma tagprof splittable(order: _, trans: _, m: SizeSplit(m), n: _, alpha: Whole(16), \
        a: MatrixSplit(m, n, 0, lda, 16), lda: _, x: Whole(TAGPROF_SPAN_(n, incx) * 16), \
        incx: _, beta: Whole(16), mut y: StridedSplit(m, incy, 16), incy: _) \
    if (order == CblasRowMajor && trans == CblasNoTrans && incx > 0) \
    for cblas_zgemv

#pragma tagprof splittable(order: _, trans: _, m: SizeSplit(m), n: _, alpha: Whole(16), \
        a: MatrixSplit(m, n, 0, lda, 16), lda: _, x: StridedSplit(m, incx, 16), incx: _, \
        beta: Whole(16), mut y: ReduceSplit(sum, 2 * n, double), incy: _) \
    if (order == CblasRowMajor && (trans == CblasTrans || trans == CblasConjTrans) && incy == 1) \
    for cblas_zgemv

#pragma tagprof splittable(order: _, trans: _, m: _, n: SizeSplit(n), alpha: Whole(16), \
        a: MatrixSplit(n, m, 0, lda, 16), lda: _, x: Whole(TAGPROF_SPAN_(m, incx) * 16), \
        incx: _, beta: Whole(16), mut y: StridedSplit(n, incy, 16), incy: _) \
    if (order == CblasColMajor && (trans == CblasTrans || trans == CblasConjTrans) && incx > 0) \
    for cblas_zgemv

#pragma tagprof splittable(order: _, trans: _, m: _, n: SizeSplit(n), alpha: Whole(16), \
        a: MatrixSplit(n, m, 0, lda, 16), lda: _, x: StridedSplit(n, incx, 16), incx: _, \
        beta: Whole(16), mut y: ReduceSplit(sum, 2 * m, double), incy: _) \
    if (order == CblasColMajor && trans == CblasNoTrans && incy == 1) \
    for cblas_zgemv

#pragma tagprof splittable(order: _, m: SizeSplit(m), n: _, alpha: _, x: StridedSplit(m, incx), \
        incx: _, y: Whole(TAGPROF_SPAN_(n, incy)), incy: _, mut a: MatrixSplit(m, n, 0, lda), \
        lda: _) \
    if (order == CblasRowMajor && incy > 0) \
    for cblas_sger, cblas_dger

#pragma tagprof splittable(order: _, m: _, n: SizeSplit(n), alpha: _, \
        x: Whole(TAGPROF_SPAN_(m, incx)), incx: _, y: StridedSplit(n, incy), incy: _, \
        mut a: MatrixSplit(n, m, 0, lda), lda: _) \
    if (order == CblasColMajor && incx > 0) \
    for cblas_sger, cblas_dger

#pragma tagprof splittable(order: _, m: SizeSplit(m), n: _, alpha: Whole(8), \
        x: StridedSplit(m, incx, 8), incx: _, y: Whole(TAGPROF_SPAN_(n, incy) * 8), incy: _, \
        mut a: MatrixSplit(m, n, 0, lda, 8), lda: _) \
    if (order == CblasRowMajor && incy > 0) \
    for cblas_cgeru, cblas_cgerc

#pragma tagprof splittable(order: _, m: _, n: SizeSplit(n), alpha: Whole(8), \
        x: Whole(TAGPROF_SPAN_(m, incx) * 8), incx: _, y: StridedSplit(n, incy, 8), incy: _, \
        mut a: MatrixSplit(n, m, 0, lda, 8), lda: _) \
    if (order == CblasColMajor && incx > 0) \
    for cblas_cgeru, cblas_cgerc

#pragma tagprof splittable(order: _, m: SizeSplit(m), n: _, alpha: Whole(16), \
        x: StridedSplit(m, incx, 16), incx: _, y: Whole(TAGPROF_SPAN_(n, incy) * 16), incy: _, \
        mut a: MatrixSplit(m, n, 0, lda, 16), lda: _) \
    if (order == CblasRowMajor && incy > 0) \
    for cblas_zgeru, cblas_zgerc

#pragma tagprof splittable(order: _, m: _, n: SizeSplit(n), alpha: Whole(16), \
        x: Whole(TAGPROF_SPAN_(m, incx) * 16), incx: _, y: StridedSplit(n, incy, 16), incy: _, \
        mut a: MatrixSplit(n, m, 0, lda, 16), lda: _) \
    if (order == CblasColMajor && incx > 0) \
    for cblas_zgeru, cblas_zgerc

#ifdef OPENBLAS_VERSION

#pragma tagprof splittable(n: SizeSplit(n), alpha: _, x: StridedSplit(n, incx), incx: _, \
        beta: _, mut y: StridedSplit(n, incy), incy: _) \
    for cblas_saxpby, cblas_daxpby

#pragma tagprof splittable(n: SizeSplit(n), alpha: Whole(8), x: StridedSplit(n, incx, 8), \
        incx: _, beta: Whole(8), mut y: StridedSplit(n, incy, 8), incy: _) \
    for cblas_caxpby

#pragma tagprof splittable(n: SizeSplit(n), x: StridedSplit(n, incx, 8), incx: _, \
        y: StridedSplit(n, incy, 8), incy: _) \
    -> ReduceSplit(sum, 2, float) \
    for cblas_cdotu, cblas_cdotc

#pragma tagprof splittable(n: SizeSplit(n), alpha: Whole(16), x: StridedSplit(n, incx, 16), \
        incx: _, beta: Whole(16), mut y: StridedSplit(n, incy, 16), incy: _) \
    for cblas_zaxpby

#pragma tagprof splittable(n: SizeSplit(n), x: StridedSplit(n, incx, 16), incx: _, \
        y: StridedSplit(n, incy, 16), incy: _) \
    -> ReduceSplit(sum, 2, double) \
    for cblas_zdotu, cblas_zdotc

#pragma tagprof splittable(n: SizeSplit(n), x: StridedSplit(n, incx), incx: _) \
    -> ReduceSplit(sum) \
    for cblas_ssum, cblas_dsum

#endif

/* clang-format on */
#endif
#endif
