# The Python package: two small modules, and beside them the library that both use.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

set(package ${CMAKE_CURRENT_BINARY_DIR}/tailrace)

# Under a name of its own, so that it never meets an installed libtailrace in one process.
add_library(python_library SHARED ${objects})
target_link_libraries(python_library PRIVATE common)
set_target_properties(python_library PROPERTIES OUTPUT_NAME tailrace-python LIBRARY_OUTPUT_DIRECTORY ${package})
install(TARGETS python_library DESTINATION tailrace)

function(add_python_module name)
  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE python_library Python::Module)
  target_compile_definitions(${name} PRIVATE Py_LIMITED_API=0x030A0000)
  set_target_properties(${name} PROPERTIES
    PREFIX "" SUFFIX .abi3.so INSTALL_RPATH $ORIGIN LIBRARY_OUTPUT_DIRECTORY ${package})
  install(TARGETS ${name} DESTINATION tailrace)
endfunction()

add_custom_command(OUTPUT binding.c
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/make_binding.py ${PROJECT_SOURCE_DIR}/include/tailrace.h binding.c
  DEPENDS make_binding.py ${PROJECT_SOURCE_DIR}/include/tailrace.h)
add_python_module(_library ${CMAKE_CURRENT_BINARY_DIR}/binding.c)
target_compile_options(_library PRIVATE -w)
add_python_module(_writer writer.c ${PROJECT_SOURCE_DIR}/src/base/buf.c)

add_custom_target(python_package DEPENDS _library _writer)
