//! The product of two matrices, with wider vectors than `ndarray` uses for it.

use ndarray::{Array2, ArrayView2};

/// On the calling thread alone.
pub(crate) fn product(left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f32> {
    assert_eq!(left.ncols(), right.nrows());
    let mut result = Array2::<f32>::zeros([left.nrows(), right.ncols()]);
    let (l, r) = (left.strides(), right.strides());
    // SAFETY: the pointers, sizes and strides are those of three live arrays, and `result` is not shared.
    #[rustfmt::skip]
    unsafe {
        gemm::gemm(
            left.nrows(), right.ncols(), left.ncols(),
            result.as_mut_ptr(), 1, right.ncols() as isize, false,
            left.as_ptr(), l[1], l[0],
            right.as_ptr(), r[1], r[0],
            0.0, 1.0, false, false, false, gemm::Parallelism::None,
        );
    };
    result
}
