# meson setup build && ninja -C build
project('hello', 'c')

tagprof = dependency('tagprof', required: false)
if tagprof.found()
  plugin = '-fplugin=' + tagprof.get_variable('plugin')
  add_project_arguments(plugin, language: 'c')
  add_project_link_arguments(plugin, language: 'c') # For link-time optimisation.
endif

executable('hello', '../hello.c')
