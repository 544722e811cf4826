# What `make install` installs. The prefix may be chosen as late as `cmake --install --prefix`.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS tailrace)
install(FILES include/tailrace.h TYPE INCLUDE)

# A program that loads a sanitized library must start the sanitizer's runtime itself.
if(TAILRACE_SANITIZE)
  set(sanitizer_flag -fsanitize=${TAILRACE_SANITIZE})
  target_link_options(tailrace_shared INTERFACE ${sanitizer_flag})
endif()

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tailrace)
set_target_properties(tailrace_shared PROPERTIES EXPORT_NAME tailrace)
install(TARGETS tailrace_shared EXPORT tailrace INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT tailrace NAMESPACE tailrace:: FILE tailrace-config.cmake DESTINATION ${cmake_folder})
write_basic_package_version_file(tailrace-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tailrace-config-version.cmake DESTINATION ${cmake_folder})

# Installs packaging/NAME.in as FOLDER/NAME. It is filled in while installing, when the prefix is known.
function(install_filled name folder)
  install(CODE "
    set(version \"${PROJECT_VERSION}\")
    set(sanitizer_flag \"${sanitizer_flag}\")
    get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}/\" ABSOLUTE)
    get_filename_component(bindir \"${CMAKE_INSTALL_BINDIR}\" ABSOLUTE BASE_DIR \"\${prefix}\")
    get_filename_component(libdir \"${CMAKE_INSTALL_LIBDIR}\" ABSOLUTE BASE_DIR \"\${prefix}\")
    get_filename_component(includedir \"${CMAKE_INSTALL_INCLUDEDIR}\" ABSOLUTE BASE_DIR \"\${prefix}\")
    get_filename_component(folder \"${folder}\" ABSOLUTE BASE_DIR \"\${prefix}\")
    string(RANDOM unique)
    set(scratch \"${PROJECT_BINARY_DIR}/filled-\${unique}\")
    configure_file(\"${PROJECT_SOURCE_DIR}/packaging/${name}.in\" \"\${scratch}/${name}\" @ONLY)
    file(INSTALL \"\${scratch}/${name}\" DESTINATION \"\${folder}\")
    file(REMOVE_RECURSE \"\${scratch}\")")
endfunction()

install_filled(tailrace.pc ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install_filled(tailrace@.service lib/systemd/system)
install(FILES packaging/sysusers.conf DESTINATION lib/sysusers.d RENAME tailrace.conf)

# Installs what `tailrace manual FORM` prints.
function(install_manual form folder name)
  install(CODE "
    get_filename_component(folder \"${folder}\" ABSOLUTE BASE_DIR \"\${CMAKE_INSTALL_PREFIX}/\")
    string(RANDOM unique)
    set(scratch \"${PROJECT_BINARY_DIR}/manual-\${unique}\")
    execute_process(COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} \"${PROJECT_BINARY_DIR}/tailrace\" manual ${form}
      OUTPUT_FILE \"\${scratch}\" RESULT_VARIABLE status)
    if(NOT status EQUAL 0)
      message(FATAL_ERROR \"tailrace manual ${form} failed: \${status}\")
    endif()
    file(INSTALL \"\${scratch}\" DESTINATION \"\${folder}\" RENAME ${name})
    file(REMOVE \"\${scratch}\")")
endfunction()

install_manual(man ${CMAKE_INSTALL_MANDIR}/man1 tailrace.1)
install_manual(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions tailrace)
install_manual(zsh ${CMAKE_INSTALL_DATADIR}/zsh/site-functions _tailrace)
install_manual(fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d tailrace.fish)

install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)
