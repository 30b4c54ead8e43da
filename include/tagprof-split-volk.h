/* Split annotations for VOLK's element-wise kernels, sums and dot products.  Include this in place
   of <volk/volk.h>, or after it.  See tagprof-split(7).  */
#ifndef TAGPROF_SPLIT_VOLK_H
#define TAGPROF_SPLIT_VOLK_H

#include <volk/volk.h>

#ifdef __TAGPROF__
/* clang-format off */

/* A piece is aligned as its array is, so it may go to the same one of these.  */
#define TAGPROF_VOLK_(kernel) volk_##kernel, volk_##kernel##_a, volk_##kernel##_u

#pragma tagprof splittable(mut a: ArraySplit(n), n: SizeSplit(n)) \
    for TAGPROF_VOLK_(16u_byteswap), TAGPROF_VOLK_(32u_byteswap), TAGPROF_VOLK_(64u_byteswap)

#pragma tagprof splittable(mut a: ArraySplit(n), k: _, n: SizeSplit(n)) \
    for TAGPROF_VOLK_(32f_s32f_normalize)

#pragma tagprof splittable(mut out: ArraySplit(n), a: ArraySplit(n), n: SizeSplit(n)) \
    for TAGPROF_VOLK_(16i_convert_8i), TAGPROF_VOLK_(16ic_convert_32fc), \
        TAGPROF_VOLK_(16ic_deinterleave_real_16i), TAGPROF_VOLK_(16ic_deinterleave_real_8i), \
        TAGPROF_VOLK_(16ic_magnitude_16i), TAGPROF_VOLK_(32f_acos_32f), \
        TAGPROF_VOLK_(32f_asin_32f), TAGPROF_VOLK_(32f_atan_32f), \
        TAGPROF_VOLK_(32f_binary_slicer_32i), TAGPROF_VOLK_(32f_binary_slicer_8i), \
        TAGPROF_VOLK_(32f_convert_64f), TAGPROF_VOLK_(32f_cos_32f), TAGPROF_VOLK_(32f_exp_32f), \
        TAGPROF_VOLK_(32f_expfast_32f), TAGPROF_VOLK_(32f_invsqrt_32f), \
        TAGPROF_VOLK_(32f_log2_32f), TAGPROF_VOLK_(32f_sin_32f), TAGPROF_VOLK_(32f_sqrt_32f), \
        TAGPROF_VOLK_(32f_tan_32f), TAGPROF_VOLK_(32f_tanh_32f), \
        TAGPROF_VOLK_(32fc_conjugate_32fc), TAGPROF_VOLK_(32fc_convert_16ic), \
        TAGPROF_VOLK_(32fc_deinterleave_imag_32f), TAGPROF_VOLK_(32fc_deinterleave_real_32f), \
        TAGPROF_VOLK_(32fc_deinterleave_real_64f), TAGPROF_VOLK_(32fc_magnitude_32f), \
        TAGPROF_VOLK_(32fc_magnitude_squared_32f), TAGPROF_VOLK_(32u_reverse_32u), \
        TAGPROF_VOLK_(64f_convert_32f), TAGPROF_VOLK_(8i_convert_16i), \
        TAGPROF_VOLK_(8ic_deinterleave_real_16i), TAGPROF_VOLK_(8ic_deinterleave_real_8i)

#pragma tagprof splittable(mut out: ArraySplit(n), a: ArraySplit(n), k: _, n: SizeSplit(n)) \
    for TAGPROF_VOLK_(16i_s32f_convert_32f), TAGPROF_VOLK_(16ic_s32f_deinterleave_real_32f), \
        TAGPROF_VOLK_(16ic_s32f_magnitude_32f), TAGPROF_VOLK_(32f_s32f_add_32f), \
        TAGPROF_VOLK_(32f_s32f_convert_16i), TAGPROF_VOLK_(32f_s32f_convert_32i), \
        TAGPROF_VOLK_(32f_s32f_convert_8i), TAGPROF_VOLK_(32f_s32f_multiply_32f), \
        TAGPROF_VOLK_(32f_s32f_power_32f), TAGPROF_VOLK_(32fc_s32f_atan2_32f), \
        TAGPROF_VOLK_(32fc_s32f_deinterleave_real_16i), TAGPROF_VOLK_(32fc_s32f_magnitude_16i), \
        TAGPROF_VOLK_(32fc_s32f_power_32fc), TAGPROF_VOLK_(32fc_s32f_power_spectrum_32f), \
        TAGPROF_VOLK_(32fc_s32fc_multiply_32fc), TAGPROF_VOLK_(32i_s32f_convert_32f), \
        TAGPROF_VOLK_(8i_s32f_convert_32f), TAGPROF_VOLK_(8ic_s32f_deinterleave_real_32f)

#pragma tagprof splittable(mut out: ArraySplit(n), a: ArraySplit(n), j: _, k: _, \
        n: SizeSplit(n)) \
    for TAGPROF_VOLK_(32f_s32f_s32f_mod_range_32f), \
        TAGPROF_VOLK_(32fc_s32f_x2_power_spectral_density_32f)

#pragma tagprof splittable(mut out: ArraySplit(n), a: ArraySplit(n), b: ArraySplit(n), \
        n: SizeSplit(n)) \
    for TAGPROF_VOLK_(16ic_x2_multiply_16ic), TAGPROF_VOLK_(32f_64f_add_64f), \
        TAGPROF_VOLK_(32f_64f_multiply_64f), TAGPROF_VOLK_(32f_x2_add_32f), \
        TAGPROF_VOLK_(32f_x2_divide_32f), TAGPROF_VOLK_(32f_x2_interleave_32fc), \
        TAGPROF_VOLK_(32f_x2_max_32f), TAGPROF_VOLK_(32f_x2_min_32f), \
        TAGPROF_VOLK_(32f_x2_multiply_32f), TAGPROF_VOLK_(32f_x2_pow_32f), \
        TAGPROF_VOLK_(32f_x2_subtract_32f), TAGPROF_VOLK_(32fc_32f_add_32fc), \
        TAGPROF_VOLK_(32fc_32f_multiply_32fc), TAGPROF_VOLK_(32fc_x2_add_32fc), \
        TAGPROF_VOLK_(32fc_x2_divide_32fc), TAGPROF_VOLK_(32fc_x2_multiply_32fc), \
        TAGPROF_VOLK_(32fc_x2_multiply_conjugate_32fc), TAGPROF_VOLK_(32i_x2_and_32i), \
        TAGPROF_VOLK_(32i_x2_or_32i), TAGPROF_VOLK_(64f_x2_add_64f), \
        TAGPROF_VOLK_(64f_x2_max_64f), TAGPROF_VOLK_(64f_x2_min_64f), \
        TAGPROF_VOLK_(64f_x2_multiply_64f), TAGPROF_VOLK_(8ic_x2_multiply_conjugate_16ic)

#pragma tagprof splittable(mut out: ArraySplit(n), a: ArraySplit(n), b: ArraySplit(n), k: _, \
        n: SizeSplit(n)) \
    for TAGPROF_VOLK_(32f_x2_s32f_interleave_16ic), \
        TAGPROF_VOLK_(32fc_x2_s32fc_multiply_conjugate_add_32fc), \
        TAGPROF_VOLK_(8ic_x2_s32f_multiply_conjugate_32fc)

#pragma tagprof splittable(mut i: ArraySplit(n), mut q: ArraySplit(n), a: ArraySplit(n), \
        n: SizeSplit(n)) \
    for TAGPROF_VOLK_(16ic_deinterleave_16i_x2), TAGPROF_VOLK_(32fc_deinterleave_32f_x2), \
        TAGPROF_VOLK_(32fc_deinterleave_64f_x2), TAGPROF_VOLK_(8ic_deinterleave_16i_x2)

#pragma tagprof splittable(mut i: ArraySplit(n), mut q: ArraySplit(n), a: ArraySplit(n), k: _, \
        n: SizeSplit(n)) \
    for TAGPROF_VOLK_(16ic_s32f_deinterleave_32f_x2), \
        TAGPROF_VOLK_(8ic_s32f_deinterleave_32f_x2)

#pragma tagprof splittable(mut out: ArraySplit(n), point: Whole(1), a: ArraySplit(n), \
        n: SizeSplit(n)) \
    for TAGPROF_VOLK_(32fc_x2_square_dist_32f)

#pragma tagprof splittable(mut out: ArraySplit(n), point: Whole(1), a: ArraySplit(n), k: _, \
        n: SizeSplit(n)) \
    for TAGPROF_VOLK_(32fc_x2_s32f_square_dist_scalar_mult_32f)

#pragma tagprof splittable(mut out: ReduceSplit(sum), a: ArraySplit(n), n: SizeSplit(n)) \
    for TAGPROF_VOLK_(32f_accumulator_s32f)

#pragma tagprof splittable(mut out: ReduceSplit(sum, 2, float), a: ArraySplit(n), \
        n: SizeSplit(n)) \
    for TAGPROF_VOLK_(32fc_accumulator_s32fc)

#pragma tagprof splittable(mut out: ReduceSplit(sum), a: ArraySplit(n), b: ArraySplit(n), \
        n: SizeSplit(n)) \
    for TAGPROF_VOLK_(32f_x2_dot_prod_32f)

#pragma tagprof splittable(mut out: ReduceSplit(sum, 2, float), a: ArraySplit(n), \
        b: ArraySplit(n), n: SizeSplit(n)) \
    for TAGPROF_VOLK_(16i_32fc_dot_prod_32fc), TAGPROF_VOLK_(32fc_32f_dot_prod_32fc), \
        TAGPROF_VOLK_(32fc_x2_conjugate_dot_prod_32fc), TAGPROF_VOLK_(32fc_x2_dot_prod_32fc)

/* clang-format on */
#endif
#endif
