// Mix-ups that would give a wrong proof in silence do not compile. Each is asserted beside the
// right call, so that a misspelt name cannot pass for a refusal.

#include "gyre/air/check/row_evaluator.hpp"
#include "gyre/shard/fri/merkle_tree.hpp"
#include "gyre/shard/programs.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::shard {
namespace {

// Whether the call takes the right type, and none of the wrong ones.
#define GYRE_TAKES_ONLY(call, Right, ...) \
  takes_only<Right, __VA_ARGS__>(         \
      []<class X>([[maybe_unused]] Rank& rank, [[maybe_unused]] X x) -> decltype(void(call)) {})

template <class Right, class... Wrong, class Call>
constexpr bool takes_only(Call /*call*/) {
  return std::is_invocable_v<Call, Rank&, Right> &&
         (!std::is_invocable_v<Call, Rank&, Wrong> && ...);
}

static_assert(std::is_same_v<decltype(interpolate(std::declval<Rank&>(), {}, {})), Coefficients>);
static_assert(GYRE_TAKES_ONLY(evaluate(rank, x, 0), CoefficientsView, TableView));
static_assert(GYRE_TAKES_ONLY(Polynomials{x}, CoefficientsView, TableView));
static_assert(GYRE_TAKES_ONLY(interpolate(rank, x, {}), TableView, CoefficientsView));
static_assert(GYRE_TAKES_ONLY(extend(rank, x, {}, 0), TableView, CoefficientsView));
static_assert(GYRE_TAKES_ONLY(extend(rank, std::move(x), 0), Table, Coefficients));
static_assert(GYRE_TAKES_ONLY(MerkleTree::of_rows(rank, {}, {x}, 0), TableView, CoefficientsView));
static_assert(GYRE_TAKES_ONLY((SampleRequest{{}, {}, {x}}), TableView, CoefficientsView));
static_assert(GYRE_TAKES_ONLY(run_program(rank, {}, {&x, 1}, {}, 0, 0), TableView,
                              CoefficientsView));

static_assert(GYRE_TAKES_ONLY(to_stored(x, 1), ExecutionRow, StoredRow, uint32_t));
static_assert(GYRE_TAKES_ONLY(to_execution(x, 1), StoredRow, ExecutionRow, uint32_t));
static_assert(GYRE_TAKES_ONLY(shift_row(x, 1, 1), StoredRow, ExecutionRow));
static_assert(GYRE_TAKES_ONLY(lifted_row(x, 1), StoredRow, ExecutionRow));
static_assert(GYRE_TAKES_ONLY(air::HostColumn{}.at(x, 1), ExecutionRow, StoredRow, uint32_t));
static_assert(GYRE_TAKES_ONLY(Paging{}.rank_of(x), GlobalRow, LocalRow, size_t));
static_assert(GYRE_TAKES_ONLY(Paging{}.to_local(0, x), GlobalRow, LocalRow, size_t));
static_assert(GYRE_TAKES_ONLY(Paging{}.to_global(0, x), LocalRow, GlobalRow, size_t));
static_assert(GYRE_TAKES_ONLY(Openings(rank).request(std::declval<Openings::Ticket&>(), TableView{},
                                                     x),
                              StoredRow, ExecutionRow, LocalRow, uint32_t));

static_assert(sizeof(StoredRow) == sizeof(uint32_t) && std::is_trivially_copyable_v<StoredRow>);

}  // namespace
}  // namespace gyre::shard
