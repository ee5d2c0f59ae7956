#pragma once

#include "tests/support/backends.hpp"
#include "tests/support/columns.hpp"
#include "tests/support/reference.hpp"

namespace gyre::test {

// The one suite of this folder's files. transfers_test.cpp instantiates it.
class EveryBackend : public BackendTest {
 protected:
  Random random_;
};

}  // namespace gyre::test
