gyre_tests(api
  SOURCES
    air_builder_test.cpp api_test.cpp c_steps_test.cpp c_test.cpp check_test.cpp
    circle_trees_test.cpp swirl_key_prover_test.cpp swirl_test.cpp
  USES gyre_capi gyre_test_support)
gyre_tests(batch SOURCES batch_faults_test.cpp batch_test.cpp USES gyre_jobs gyre_test_support)
gyre_tests(devices SOURCES buffers_test.cpp device_pool_test.cpp topology_test.cpp
  USES gyre_api gyre_test_support)
gyre_tests(verifier_library SOURCES verifier_library_test.cpp USES gyre_verifier)
gyre_tests(witness_api SOURCES c_witness_test.cpp witness_test.cpp witness_trees_test.cpp
  USES gyre_capi gyre_test_support)
