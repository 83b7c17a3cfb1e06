executable('buffer-times', 'buffer_times.cpp', dependencies: driver_dep)
executable('appsrc-feed', 'appsrc_feed.c', dependencies: gst_app_dep)

soak_test = executable('soak-test', 'soak_test.cpp',
  override_options: unit_options,
  dependencies: [driver_dep, gtest_main_dep])
# A process each: what malloc keeps from one would count against the other.
test('soak-live', soak_test, args: '--gtest_filter=*Live*', timeout: 600)
test('soak-file', soak_test, args: '--gtest_filter=*File*', timeout: 600)
