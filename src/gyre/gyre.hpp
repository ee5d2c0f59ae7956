#pragma once

// Gyre's C++ interface: see docs/reference/api.md. What that page does not name is internal.

#include "gyre/api/air.hpp"
#include "gyre/api/air_builder.hpp"
#include "gyre/api/batch.hpp"
#include "gyre/api/buffers.hpp"
#include "gyre/api/check.hpp"
#include "gyre/api/circle_primitives.hpp"
#include "gyre/api/circle_steps.hpp"
#include "gyre/api/circle_trees.hpp"
#include "gyre/api/device.hpp"
#include "gyre/api/device_pool.hpp"
#include "gyre/api/forecast.hpp"
#include "gyre/api/proof.hpp"
#include "gyre/api/prover.hpp"
#include "gyre/api/swirl_key_prover.hpp"
#include "gyre/api/topology.hpp"
#include "gyre/api/traces.hpp"
#include "gyre/api/verifier.hpp"
#include "gyre/api/witness.hpp"
#include "gyre/base/error.hpp"
