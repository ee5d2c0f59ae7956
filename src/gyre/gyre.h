#pragma once

// Gyre's C interface: see docs/reference/c.md.

#include "gyre/capi/air.h"
#include "gyre/capi/batch.h"
#include "gyre/capi/channel.h"
#include "gyre/capi/circle_steps.h"
#include "gyre/capi/circle_trees.h"
#include "gyre/capi/core.h"
#include "gyre/capi/device.h"
#include "gyre/capi/proof.h"
#include "gyre/capi/prover.h"
#include "gyre/capi/swirl.h"
#include "gyre/capi/traces.h"
#include "gyre/capi/verifier.h"
#include "gyre/capi/witness.h"
