#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "gyre/base/export.hpp"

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
class GYRE_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, std::string stage = {}, std::string device = {})
      : std::runtime_error(message),
        code_(code),
        stage_(std::move(stage)),
        device_(std::move(device)) {}

  // After which this process can no longer use the GPU.
  static Error fatal(const std::string& message) {
    Error error(ErrorCode::kDevice, message);
    error.is_fatal_ = true;
    return error;
  }

  // The same error, in a proof.
  Error at(std::string stage, std::string device) const {
    Error error = *this;
    error.stage_ = std::move(stage);
    error.device_ = std::move(device);
    return error;
  }

  bool is_fatal() const { return is_fatal_; }
  ErrorCode code() const { return code_; }
  // Both are empty for an error outside a proof.
  const std::string& stage() const { return stage_; }
  const std::string& device() const { return device_; }

 private:
  ErrorCode code_;
  std::string stage_;
  std::string device_;
  bool is_fatal_ = false;
};

}  // namespace gyre
