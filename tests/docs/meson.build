c_example = executable('embed', '../../docs/examples/embed.c', dependencies: gst_app_dep)

docs_env = environment(element_env)
docs_env.prepend('PATH', plugin_dir)

# The system's Python is the one that has GObject's bindings.
test('docs', find_program('/usr/bin/python3', 'python3'),
  args: [files('docs_test.py'), scene_tool, c_example],
  env: docs_env,
  depends: [plugin, split_command],
  timeout: 600)
