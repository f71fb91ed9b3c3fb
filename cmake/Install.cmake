include(GNUInstallDirs)

# The programs find each other, and the seeds, relative to themselves.
install(TARGETS rxefuzz DESTINATION bin)
install(TARGETS ${own_programs} rxefuzz-watch DESTINATION libexec/rxefuzz)
install(DIRECTORY corpus DESTINATION share/rxefuzz)
install(FILES contrib/rxefuzz.bash DESTINATION share/bash-completion/completions RENAME rxefuzz)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} FILES_MATCHING PATTERN *.md)
install(PROGRAMS contrib/ci-check contrib/ci-fuzz contrib/rxefuzz.sbatch DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

configure_file(contrib/rxefuzz.service.in rxefuzz.service @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/rxefuzz.service DESTINATION lib/systemd/system)

find_program(SCDOC scdoc REQUIRED)
add_custom_command(OUTPUT rxefuzz.1 DEPENDS docs/rxefuzz.1.scd
  COMMAND ${SCDOC} < ${PROJECT_SOURCE_DIR}/docs/rxefuzz.1.scd > rxefuzz.1)
add_custom_target(manual ALL DEPENDS rxefuzz.1)
install(FILES ${PROJECT_BINARY_DIR}/rxefuzz.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
