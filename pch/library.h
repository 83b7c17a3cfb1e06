// SPDX-License-Identifier: LGPL-2.1-or-later
// Precompiled for the library when b_pch is set. Highway cannot be: it is read once per target.

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <complex>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <vector>
