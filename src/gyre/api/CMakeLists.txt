# Files, settings and verification. It links no code for any device.
gyre_layer(verifier SOURCES files.cpp verdict_json.cpp USES gyre_builder gyre_circle gyre_swirl)

gyre_layer(api SOURCES prover.cpp USES gyre_circle_driver gyre_swirl_driver gyre_verifier)
