// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fftw3.h>

#include <mutex>
#include <type_traits>

#include "core/aligned.h"
#include "stft/complex_fft.h"

namespace bsssep {
namespace {

using Plan = std::unique_ptr<std::remove_pointer_t<fftwf_plan>, decltype(&fftwf_destroy_plan)>;

// FFTW leaves the input of an out-of-place complex transform as it is, but does not declare so.
fftwf_complex* as_complex(const float* floats) {
  return reinterpret_cast<fftwf_complex*>(const_cast<float*>(floats));
}

Plan make_plan(int size, int direction) {
  // The planner is shared with every other user of FFTW in the process.
  static std::once_flag once;
  std::call_once(once, fftwf_make_planner_thread_safe);
  // FFTW_ESTIMATE reads only the arrays' alignment, and gives the same plan in every run.
  const Floats in(2 * size);
  const Floats out(2 * size);
  return {fftwf_plan_dft_1d(size, as_complex(in.data()), as_complex(out.data()), direction,
                            FFTW_ESTIMATE),
          fftwf_destroy_plan};
}

}  // namespace

struct ComplexFft::Plans {
  Plan forward;
  Plan inverse;
};

ComplexFft::ComplexFft(int size)
    : plans_(new Plans{make_plan(size, FFTW_FORWARD), make_plan(size, FFTW_BACKWARD)}) {}

ComplexFft::~ComplexFft() = default;

void ComplexFft::forward(const float* in, float* out) const {
  fftwf_execute_dft(plans_->forward.get(), as_complex(in), as_complex(out));
}

void ComplexFft::inverse(const float* in, float* out) const {
  fftwf_execute_dft(plans_->inverse.get(), as_complex(in), as_complex(out));
}

}  // namespace bsssep
