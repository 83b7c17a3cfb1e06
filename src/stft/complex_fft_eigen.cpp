// SPDX-License-Identifier: LGPL-2.1-or-later
#include <list>
#include <mutex>
#include <unsupported/Eigen/FFT>

#include "stft/complex_fft.h"

namespace bsssep {

// Eigen's plans have working memory, so each transform borrows one that no other thread is using.
struct ComplexFft::Plans {
  using Complex = std::complex<float>;
  using Engine = Eigen::FFT<float>;

  explicit Plans(int size) : size(size) {
    // An engine plans each direction on first use.
    const std::vector<Complex> in(size);
    std::vector<Complex> out(size);
    planned.SetFlag(Engine::Unscaled);
    planned.fwd(out.data(), in.data(), size);
    planned.inv(out.data(), in.data(), size);
    idle.push_back(planned);
  }

  void transform(bool inverse, const float* in, float* out) {
    std::list<Engine> borrowed;
    std::unique_lock lock(mutex);
    if (idle.empty()) idle.push_back(planned);
    borrowed.splice(borrowed.end(), idle, idle.begin());
    lock.unlock();
    const auto* from = reinterpret_cast<const Complex*>(in);
    auto* to = reinterpret_cast<Complex*>(out);
    if (inverse) {
      borrowed.front().inv(to, from, size);
    } else {
      borrowed.front().fwd(to, from, size);
    }
    lock.lock();
    idle.splice(idle.begin(), borrowed);
  }

  int size;
  Engine planned;
  std::mutex mutex;
  std::list<Engine> idle;
};

ComplexFft::ComplexFft(int size) : plans_(std::make_unique<Plans>(size)) {}

ComplexFft::~ComplexFft() = default;

void ComplexFft::forward(const float* in, float* out) const { plans_->transform(false, in, out); }

void ComplexFft::inverse(const float* in, float* out) const { plans_->transform(true, in, out); }

}  // namespace bsssep
