gyre_tests(backend
  SOURCES hashing_test.cpp pointwise_test.cpp polynomials_test.cpp tapes_test.cpp transfers_test.cpp
  USES gyre_test_support)

gyre_tests(proof
  SOURCES
    faults_test.cpp forgery_test.cpp prover_test.cpp stops_test.cpp types_test.cpp verifier_test.cpp
  USES gyre_test_support)

gyre_tests(swirl_engine SOURCES swirl_ops_test.cpp USES gyre_test_support)

add_test(NAME Poseidon2Kernels.HaveTheirConstantsFirst
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/poseidon2_constants.sh ${GYRE_NVCC} -ccbin ${CMAKE_CXX_COMPILER}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/src)
if(NOT GYRE_NVCC)
  set_tests_properties(Poseidon2Kernels.HaveTheirConstantsFirst PROPERTIES DISABLED ON)
endif()
