executable('buffer-times', 'buffer_times.cpp', dependencies: driver_dep)
executable('kernel-rates', 'kernel_rates.cpp', 'peaks.cpp', dependencies: driver_dep)
executable('appsrc-feed', 'appsrc_feed.c', dependencies: gst_app_dep)

soak_test = executable('soak-test', 'soak_test.cpp',
  override_options: unit_options,
  dependencies: [driver_dep, gtest_main_dep])
# Meson has malloc fill every block, which makes memory resident that is otherwise never touched.
soak_env = {'MALLOC_PERTURB_': '0'}
test('soak-live', soak_test, args: '--gtest_filter=*Live*', env: soak_env, timeout: 600)
test('soak-file', soak_test, args: '--gtest_filter=*File*', env: soak_env, timeout: 600)
