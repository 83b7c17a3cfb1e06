// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracking/seating.h"

#include <algorithm>

#include "alignment/assignment.h"

namespace bsssep {
namespace {

constexpr double kSettledSeconds = 3;
constexpr float kDeadDb = -45;  // below the loudest microphone

// Microphones x talkers, in dB below the loudest.
Eigen::ArrayXXf levels_db(const std::vector<Talker>& talkers) {
  Eigen::ArrayXXf levels(talkers[0].signature.levels().size(), talkers.size());
  for (int k = 0; k < levels.cols(); ++k) levels.col(k) = talkers[k].signature.levels();
  return 10 * (levels / (levels.maxCoeff() + 1e-30F) + 1e-12F).log10();
}

float power_of(const Talker& talker) { return talker.signature.levels().sum(); }

// What is brief, and faint beside `other`, may be a door or an echo.
bool is_slight(const Talker& talker, const Talker& other) {
  return talker.seconds < kSettledSeconds && 3 * power_of(talker) < power_of(other);
}

// The microphone that is much closer to talker k than any other is, or -1.
int close_microphone(const std::vector<Talker>& talkers, const Eigen::ArrayXXf& levels, int k) {
  constexpr float kMarginDb = 5;
  // Against the other talkers, where there are any, so that the microphones' gains do not matter.
  std::vector<int> others;
  for (int j = 0; j < std::ssize(talkers); ++j) {
    if (j != k && !is_slight(talkers[j], talkers[k])) others.push_back(j);
  }
  Eigen::ArrayXf own = levels.col(k);
  if (!others.empty()) own -= levels(Eigen::all, others).rowwise().mean();
  const auto alive = (levels.rowwise().maxCoeff() > kDeadDb).eval();
  if (alive.count() < 2) return -1;
  own = alive.select(own, -1000.F);
  int closest = 0;
  const float top = own.maxCoeff(&closest);
  return (own > top - kMarginDb).count() == 1 ? closest : -1;
}

// How well each microphone hears talker k, in dB: its share of what the talkers bring there. A
// small part of the level counts too, against microphones that are dead or turned far down.
Eigen::ArrayXf clarity_db(const Eigen::ArrayXXf& levels, int k) {
  const Eigen::ArrayXf totals = 10 * Eigen::pow(10.F, levels / 10).rowwise().sum().log10();
  return levels.col(k) - totals + 0.2F * totals;
}

// From 0 to 1 for each talker, how far a sound from `seat` is theirs: the share of it that their
// output takes. A lone talker's takes all, so there the plain angle has to do.
Eigen::ArrayXf claims_on(const Signature& seat, const std::vector<Talker>& talkers) {
  if (talkers.size() == 1) {
    const Signature& only = talkers[0].signature;
    return Eigen::ArrayXf::Constant(1, (only.closeness(seat) * only.emphasis()).sum());
  }
  Eigen::ArrayXXf shares(seat.emphasis().size(), talkers.size());
  for (int k = 0; k < shares.cols(); ++k) shares.col(k) = talkers[k].signature.response_to(seat);
  shares.colwise() *= (seat.emphasis() / (shares.rowwise().sum() + 1e-20F)).eval();
  return shares.colwise().sum();
}

// Lower for a seat on the side of the first microphones.
float seat_rank(const Talker& talker) {
  const Eigen::Index count = talker.delays.size();
  return (talker.delays * Eigen::ArrayXf::LinSpaced(count, 1, -1)).sum();
}

}  // namespace

void Seating::choose_outputs(std::vector<Talker>& talkers) const {
  // Each claim outweighs all those below it, and any similarity.
  constexpr float kSettledSeat = 100;
  constexpr float kCloseMicrophone = 10;
  constexpr float kKnownSeat = 1;
  constexpr float kSeniority = 0.4F;
  const int count = static_cast<int>(talkers.size());
  const int outputs = static_cast<int>(seats_.size());
  const Eigen::ArrayXXf levels = levels_db(talkers);
  Scores scores{};  // talkers x outputs; the rows beyond them stand for nobody
  for (int k = 0; k < count; ++k) {
    const int close = close_microphone(talkers, levels, k);
    if (close >= 0 && close < outputs) scores[k][close] = kCloseMicrophone;
  }
  for (int output = 0; output < outputs; ++output) {
    const std::optional<Seat>& seat = seats_[output];
    if (!seat) continue;
    // A talker who was counted twice for a while keeps the seat that they had before.
    const float seniority =
        count > 1 ? kSeniority *
                        std::ranges::count_if(seats_,
                                              [&](const auto& other) {
                                                return other && other->arrival > seat->arrival;
                                              }) /
                        outputs
                  : 0;
    const Eigen::ArrayXf claims = claims_on(seat->signature, talkers) + seniority;
    for (int k = 0; k < count; ++k) {
      float& score = scores[k][output];
      score = seat->settled ? kSettledSeat * (1 + 100 * claims[k]) : score + kKnownSeat + claims[k];
    }
  }
  const Permutation chosen = assign_best(scores, outputs);

  std::vector<bool> taken(outputs);
  std::vector<Talker*> newcomers;
  for (int k = 0; k < count; ++k) {
    talkers[k].output = chosen[k];
    taken[chosen[k]] = scores[k][chosen[k]] > 0;
    if (!taken[chosen[k]]) newcomers.push_back(&talkers[k]);
  }
  const Talker& loudest = *std::ranges::max_element(talkers, {}, power_of);
  std::ranges::stable_sort(newcomers, {}, [&](const Talker* talker) {
    return std::pair(is_slight(*talker, loudest), seat_rank(*talker));
  });
  int output = 0;
  for (Talker* talker : newcomers) {
    while (taken[output]) ++output;
    talker->output = output++;
  }
}

void Seating::assign(std::vector<Talker>& talkers) {
  constexpr float kWorthMovingDb = 3;  // another microphone changes the sound of a voice
  ++assignments_;
  choose_outputs(talkers);
  const Eigen::ArrayXXf levels = levels_db(talkers);
  const auto is_settled = [](const std::optional<Seat>& seat) { return seat && seat->settled; };
  // While someone is missing, a talker may be in their seat by mistake: leave the seats as they
  // are.
  const bool all_present = std::ssize(talkers) >= std::ranges::count_if(seats_, is_settled);
  const std::vector<std::optional<Seat>> before = seats_;
  for (std::optional<Seat>& seat : seats_) {
    if (!is_settled(seat)) seat.reset();
  }
  for (int k = 0; k < std::ssize(talkers); ++k) {
    Talker& talker = talkers[k];
    std::optional<Seat>& seat = seats_[talker.output];
    // Until it has a talker, an output carries the microphone of its own number.
    const int last_microphone =
        before[talker.output] ? before[talker.output]->microphone : talker.output;
    Eigen::ArrayXf clarity = clarity_db(levels, k);
    clarity[last_microphone] += seat ? kWorthMovingDb : kWorthMovingDb / 8;
    clarity.maxCoeff(&talker.microphone);
    const bool settled = talker.seconds >= kSettledSeconds;
    if (!seat || (all_present && settled)) {
      seat =
          Seat{talker.signature, talker.microphone, settled, seat ? seat->arrival : assignments_};
    }
  }
}

}  // namespace bsssep
