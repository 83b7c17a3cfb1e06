library_deps = [
  dependency('eigen3', version: '>= 3.4', include_type: 'system'),
  dependency('libhwy', version: '>= 1.0.3', include_type: 'system'),
  dependency('threads'),
]
if get_option('fft') == 'fftw'
  library_deps += [
    dependency('fftw3f', version: '>= 3.3.6', not_found_message: 'Install FFTW, or use -Dfft=eigen.'),
    cpp.find_library('fftw3f_threads'),
  ]
endif

# Kernels keep vectors in arrays and structs, which scalable vector types do not allow. SSSE3 alone
# is too rare to be worth its code.
library_args = [
  '-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)',
  '-DEIGEN_MPL2_ONLY',
]
if host_machine.cpu_family() == 'aarch64'
  # Every such machine has NEON. This turns off Highway's dispatch, whose NEON target asks for the
  # crypto extension, and which GCC then cannot inline into implicit constructors.
  library_args += ['-DTOOLCHAIN_MISS_SYS_AUXV_H', '-DHWY_COMPILE_ONLY_STATIC']
endif

library_sources = files(
  'alignment/alignment.cpp',
  'alignment/assignment.cpp',
  'alignment/power_ratios.cpp',
  'complete_settings.cpp',
  'core/aligned.cpp',
  'core/audio.cpp',
  'core/bins.cpp',
  'core/microphone_reader.cpp',
  'core/pages.cpp',
  'core/resampling.cpp',
  'core/workers.cpp',
  'estimation/analysis.cpp',
  'estimation/band_powers.cpp',
  'estimation/channel_delays.cpp',
  'estimation/clean_tracks.cpp',
  'estimation/completion.cpp',
  'estimation/counting.cpp',
  'estimation/directions.cpp',
  'estimation/drift_fit.cpp',
  'estimation/drift_search.cpp',
  'estimation/frame_choice.cpp',
  'estimation/glimpses.cpp',
  'estimation/misfit.cpp',
  'estimation/outbursts.cpp',
  'estimation/spectrum.cpp',
  'estimation/survey.cpp',
  'filter/bin_weights.cpp',
  'filter/convolver.cpp',
  'filter/extrapolation.cpp',
  'filter/fir_design.cpp',
  'filter/partitioning.cpp',
  'ica/ica.cpp',
  'ica/images.cpp',
  'ica/refinement.cpp',
  'linear/background_estimator.cpp',
  'linear/filter_design.cpp',
  'linear/linear_stream.cpp',
  'linear/output_plan.cpp',
  'linear/renderer.cpp',
  'linear/solo_mixer.cpp',
  'linear/surge_guard.cpp',
  'metering/activity_meter.cpp',
  'nmf/direction_clusters.cpp',
  'nmf/leakage_filter.cpp',
  'nmf/model_learner.cpp',
  'nmf/moments.cpp',
  'nmf/nmf.cpp',
  'nmf/power_observation.cpp',
  'nmf/refined_stream.cpp',
  'nmf/refiner.cpp',
  'nmf/source_model.cpp',
  'nmf/spatial_observation.cpp',
  'nmf/spatial_solver.cpp',
  'nmf/wiener_filter.cpp',
  'nmf/windowed_stream.cpp',
  'output_queue.cpp',
  'scaling/minimal_distortion.cpp',
  'separator.cpp',
  'stft/complex_fft_@0@.cpp'.format(get_option('fft')),
  'stft/fft.cpp',
  'stft/stft.cpp',
  'tracking/azimuth.cpp',
  'tracking/clocks.cpp',
  'tracking/estimator.cpp',
  'tracking/memory.cpp',
  'tracking/monitor.cpp',
  'tracking/plugs.cpp',
  'tracking/schedule.cpp',
  'tracking/seating.cpp',
  'tracking/signature.cpp',
)

bsssep_library = static_library('bsssep-core', library_sources,
  cpp_args: library_args,
  cpp_pch: '../pch/library.h',
  dependencies: library_deps,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true)

bsssep_dep = declare_dependency(
  link_with: bsssep_library,
  include_directories: include_directories('.'),
  compile_args: library_args,
  dependencies: library_deps)
