executable('buffer-times', 'buffer_times.cpp', dependencies: driver_dep)
executable('appsrc-feed', 'appsrc_feed.c', dependencies: gst_app_dep)

test('soak',
  executable('soak-test', 'soak_test.cpp',
    override_options: unit_options,
    dependencies: [driver_dep, gtest_main_dep]),
  timeout: 600)
