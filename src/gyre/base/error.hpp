#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace gyre {

enum class ErrorCode {
  kUnsatisfied,   // The trace breaks the AIR.
  kInvalidInput,  // A wrong call, or an unreadable file.
  kOutOfMemory,
  kDevice,     // A device, its driver or a peer failed.
  kCancelled,  // The caller asked to stop.
  kInternal,   // A self-check failed: a fault of the hardware or of Gyre.
};

// The one exception type that Gyre throws.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, std::string stage = {}, std::string device = {})
      : std::runtime_error(message),
        code_(code),
        stage_(std::move(stage)),
        device_(std::move(device)) {}

  ErrorCode code() const { return code_; }
  // Both are empty for an error outside a proof.
  const std::string& stage() const { return stage_; }
  const std::string& device() const { return device_; }

 private:
  ErrorCode code_;
  std::string stage_;
  std::string device_;
};

}  // namespace gyre
