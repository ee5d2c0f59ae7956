#include "gyre/comm/replay.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "gyre/base/fail.hpp"
#include "gyre/base/timer.hpp"
#include "gyre/comm/groups.hpp"
#include "gyre/io/byte_source.hpp"
#include "gyre/io/file.hpp"

namespace gyre::comm {
namespace {

// A record is a header, and then an entry for each call. Only the build that wrote it reads it.
struct Header {
  std::array<char, 12> magic = {"gyre record"};
  uint32_t size = 0;
  uint32_t rank = 0;
};

enum class Call : uint32_t { kGather, kExchange };

// Repeated proofs receive the same messages, so the words follow only a message's first entry.
struct Entry {
  Call call = Call::kGather;
  uint32_t message = 0;
  uint64_t n_words = 0;
};

template <class T>
std::string_view bytes_of(std::span<const T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

// A record may be larger than the host's memory, so it is read piece by piece.
class RecordReader {
 public:
  explicit RecordReader(const std::filesystem::path& path)
      : file_(io::Descriptor::for_reading(path)), source_(file_, file_.size_bytes().value_or(0)) {}

  bool is_at_end() const { return position_ == source_.size(); }

  void require(bool is_sound) const {
    if (!is_sound) fail_input("{} is no whole record of a rank", io::display(file_.path()));
  }

  template <class T>
  void require_room_for(size_t count) const {
    require(count <= (source_.size() - position_) / sizeof(T));
  }

  template <class T>
  std::vector<T> take(size_t count) {
    require_room_for<T>(count);
    std::vector<T> items(count);
    source_.fetch(position_, sizeof(T) * count, reinterpret_cast<char*>(items.data()));
    source_.require_complete();
    position_ += sizeof(T) * count;
    return items;
  }

 private:
  io::Descriptor file_;
  io::ByteSource source_;
  size_t position_ = 0;
};

template <class Item>
size_t n_words_of(std::span<const Item> items) {
  size_t count = 0;
  for (const Item& item : items) count += item.region.n_words();
  return count;
}

// In a message the regions lie end to end.
Region take_region(uint32_t*& rest, const Group::Receive& receive) {
  return receive.region.packed_at(std::exchange(rest, rest + receive.region.n_words()));
}

class RecordingGroup final : public Group {
 public:
  RecordingGroup(std::unique_ptr<Group> group, Ops& ops, std::unique_ptr<Ops> store,
                 const std::filesystem::path& record)
      : group_(std::move(group)),
        ops_(ops),
        store_(std::move(store)),
        file_(open(record.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR),
              "create", record) {
    const Header header{.size = group_->size(), .rank = group_->rank()};
    file_.write_all(bytes_of(std::span(&header, 1)));
  }

  uint32_t size() const override { return group_->size(); }
  uint32_t rank() const override { return group_->rank(); }

  std::vector<uint32_t> all_gather(std::span<const uint32_t> words) override {
    std::vector<uint32_t> all = group_->all_gather(words);
    append(Call::kGather, all);
    return all;
  }

  void exchange(std::span<const Send> sends, std::span<const Receive> receives,
                const Overlap& overlap) override {
    constexpr uint32_t kLogRun = 16;  // A download is of whole columns.
    group_->exchange(sends, receives, overlap);
    const size_t n_words = n_words_of(receives);
    const auto n_runs = static_cast<uint32_t>(divide_up(n_words, size_t{1} << kLogRun));
    const Buffer<uint32_t> message(store_->pool(), size_t{n_runs} << kLogRun);
    store_->wait();
    ops_.copy(map_vector(receives, [end = message.data()](const Receive& receive) mutable {
      return RegionCopy{receive.region, take_region(end, receive)};
    }));
    ops_.wait();
    const std::vector<uint32_t> words =
        store_->download({message.data(), size_t{1} << kLogRun, n_runs, kLogRun});
    append(Call::kExchange, std::span(words).first(n_words));
  }

  void abort() noexcept override { group_->abort(); }
  void recover() noexcept override { group_->recover(); }

 private:
  // If two messages had one hash, the replay would make another proof.
  void append(Call call, std::span<const uint32_t> words) {
    const auto [known, is_new] = numbers_.try_emplace(
        {call, std::hash<std::string_view>()(bytes_of(words))}, numbers_.size());
    const Entry entry{call, static_cast<uint32_t>(known->second), words.size()};
    file_.write_all(bytes_of(std::span(&entry, 1)));
    if (is_new) file_.write_all(bytes_of(words));
  }

  std::unique_ptr<Group> group_;
  Ops& ops_;
  std::unique_ptr<Ops> store_;
  io::Descriptor file_;
  std::map<std::pair<Call, size_t>, size_t> numbers_;
};

class ReplayingGroup final : public Group {
 public:
  ReplayingGroup(Ops& ops, std::unique_ptr<Ops> store, const std::filesystem::path& path, Link link)
      : ops_(ops), store_(std::move(store)), link_(link) {
    RecordReader record(path);
    header_ = record.take<Header>(1)[0];
    record.require(header_.magic == Header().magic && header_.rank < header_.size);
    while (!record.is_at_end()) {
      const Entry entry = record.take<Entry>(1)[0];
      record.require(entry.message <= messages_.size());
      if (entry.message == messages_.size()) messages_.push_back(read_message(entry, record));
      calls_.push_back(entry.message);
    }
  }

  uint32_t size() const override { return header_.size; }
  uint32_t rank() const override { return header_.rank; }

  std::vector<uint32_t> all_gather(std::span<const uint32_t> words) override {
    const Timer timer;
    std::vector<uint32_t> all = next(Call::kGather, words.size() * size()).on_host;
    std::ranges::copy(words, all.data() + words.size() * rank());
    hold_back(timer, all.size() - words.size());
    return all;
  }

  // As between threads, it begins once its regions are ready, and ends when the device is idle.
  void exchange(std::span<const Send> sends, std::span<const Receive> receives,
                const Overlap& overlap) override {
    const Message& message = next(Call::kExchange, n_words_of(receives));
    if (!overlap.has_begun) ops_.wait();
    const Timer timer;
    try {
      ops_.copy_from(
          *store_,
          map_vector(receives, [rest = message.on_device.data()](const Receive& receive) mutable {
            return RegionCopy{take_region(rest, receive), receive.region};
          }));
      overlap.meanwhile();
    } catch (...) {
      wait_after_failure(ops_);  // The copies' targets are about to be freed.
      throw;
    }
    ops_.wait();
    hold_back(timer, std::max(n_words_of(sends), message.n_words));
  }

  void abort() noexcept override {}

 private:
  struct Message {
    Call call;
    size_t n_words = 0;
    std::vector<uint32_t> on_host;
    Buffer<uint32_t> on_device;
  };

  Message read_message(const Entry& entry, RecordReader& record) const {
    constexpr size_t kMostWordsAtOnce = size_t{1} << 24;  // A GPU stages them in pinned memory.
    Message message{entry.call, entry.n_words};
    if (entry.call == Call::kGather) {
      message.on_host = record.take<uint32_t>(entry.n_words);
      return message;
    }
    record.require_room_for<uint32_t>(entry.n_words);
    message.on_device = {store_->pool(), entry.n_words};
    for (size_t first = 0; first < entry.n_words; first += kMostWordsAtOnce) {
      store_->write(record.take<uint32_t>(std::min(kMostWordsAtOnce, entry.n_words - first)),
                    message.on_device.data() + first);
      store_->wait();
    }
    return message;
  }

  const Message& next(Call call, size_t n_words) {
    if (n_served_ < calls_.size()) {
      const Message& message = messages_[calls_[n_served_++]];
      if (message.call == call && message.n_words == n_words) return message;
    }
    fail_input("this is not the recorded work: they part at call {} of {}", n_served_,
               calls_.size());
  }

  // It spins, since a sleep would last longer than the latency.
  void hold_back(const Timer& timer, size_t n_words) const {
    while (timer.ms() < link_.ms_for(n_words)) {
    }
  }

  Ops& ops_;
  std::unique_ptr<Ops> store_;
  Link link_;
  Header header_;
  std::vector<Message> messages_;
  std::vector<uint32_t> calls_;  // The number of each one's message.
  size_t n_served_ = 0;
};

}  // namespace

std::unique_ptr<Group> make_recording_group(std::unique_ptr<Group> group, Ops& ops,
                                            std::unique_ptr<Ops> store,
                                            const std::filesystem::path& record) {
  return std::make_unique<RecordingGroup>(std::move(group), ops, std::move(store), record);
}

std::unique_ptr<Group> make_replaying_group(Ops& ops, std::unique_ptr<Ops> store,
                                            const std::filesystem::path& record, Link link) {
  return std::make_unique<ReplayingGroup>(ops, std::move(store), record, link);
}

}  // namespace gyre::comm
