add_test(NAME Fleet.OnARealServer
  COMMAND ${CMAKE_COMMAND} -E env GYRE_PROGRAM=$<TARGET_FILE:gyre_program>
    python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/fleet_test.py)
get_target_property(stand_in gyre_fleet ALIASED_TARGET)
if(stand_in)
  set_tests_properties(Fleet.OnARealServer PROPERTIES DISABLED ON)
endif()
# It mostly waits, so it starts first.
set_tests_properties(Fleet.OnARealServer PROPERTIES COST 1000)
