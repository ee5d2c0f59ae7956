#include "gyre/shard/transforms.hpp"

#include <algorithm>
#include <map>

#include "gyre/shard/blocks.hpp"
#include "gyre/shard/owners.hpp"
#include "gyre/shard/pipeline.hpp"

namespace gyre::shard {
namespace {

// An FFT makes several passes over its output, so one that is spilled is made on the device first.
template <class Fill>
void fill_on_device(Rank& rank, MatrixView out, Cut cut, Fill fill) {
  if (cut.is_whole() || rank.strategy().tier != MemoryTier::kSpilled) return fill(0, out);
  const size_t batch = columns_in_batch(rank, out.log_rows);
  rank.for_each_batch(out.n_columns, batch, [&](size_t first, size_t count) {
    Matrix staged(rank.ops().pool(), count, out.log_rows);
    fill(first, staged.view());
    rank.ops().copy(
        std::array{RegionCopy{Region::of(staged.view()), Region::of(out.columns(first, count))}});
    rank.ops().spill_pool().page_out();
  });
}

// Each rank interpolates its blocks and deals out the results, and then does the top layers on the
// pages that it was dealt.
void interpolate_across_ranks(Rank& rank, TableView values, Cut cut, Domain domain, Pages out) {
  const uint32_t log_block = values.log_rows() - cut.log_blocks();
  Matrix dealt(rank.ops().pool(), values.n_columns(), out.local.log_rows);
  const size_t batch = columns_in_leg(rank, values.n_columns(), log_block, values.n_columns());
  const auto first_of = [&](size_t leg) { return leg / cut.n_turns() * batch; };
  const auto count_of = [&](size_t leg) {
    return std::min(batch, values.n_columns() - first_of(leg));
  };
  const auto blocks_of = [&](size_t leg) {
    return blocks_in_turn(rank, cut, static_cast<uint32_t>(leg % cut.n_turns()));
  };
  const auto interpolate_block = [&](size_t leg) {
    const std::vector<Block> blocks = blocks_of(leg);
    Matrix own(rank.ops().pool(), count_of(leg), log_block);
    const Rows rows = fetch(rank, values.columns(first_of(leg), count_of(leg)), blocks);
    rank.ops().transform(
        {.in = rows.view, .from = blocks[rank.index()].of(domain), .out = own.view()});
    return own;
  };
  const auto deal = [&](size_t leg, const Matrix& own, const Group::Overlap& overlap) {
    scatter(rank, own.view(), pieces_of(blocks_of(leg), count_of(leg)),
            {dealt.view().columns(first_of(leg), count_of(leg)), out.paging}, overlap);
  };
  const std::vector<uint32_t> top_layers = unfolding_matrix(domain, cut.log_blocks());
  const auto unfold = [&](size_t leg) {
    if ((leg + 1) % cut.n_turns() != 0) return;
    rank.ops().mix_blocks({Field::kM31, out.paging.log_page,
                           dealt.view().columns(first_of(leg), count_of(leg)), top_layers,
                           out.local.columns(first_of(leg), count_of(leg))});
  };
  bool are_at_hand = true;
  for (size_t turn = 0; turn < cut.n_turns(); ++turn) {
    are_at_hand = are_at_hand && is_at_hand(values, blocks_of(turn));
  }
  run_pipeline(rank, divide_up(values.n_columns(), batch) * cut.n_turns(), are_at_hand,
               interpolate_block, deal, unfold);
}

void interpolate_into(Rank& rank, TableView values, Cut cut, Domain domain, Pages out) {
  if (cut.log_ranks == 0) {
    const Rows rows = fetch_whole(rank, values);
    return transform(rank, {.in = rows.view, .from = domain, .out = out.local});
  }
  const size_t batch = columns_in_batch(rank, out.local.log_rows + 1);
  rank.for_each_batch(values.n_columns(), batch, [&](size_t first, size_t count) {
    interpolate_across_ranks(rank, values.columns(first, count), cut, domain,
                             out.columns(first, count));
  });
}

// Requests that are served together, and where each of their columns' samples goes.
struct Sampling {
  std::vector<SampleRequest> requests;
  std::vector<size_t> places;
};

// This turn's share of the sample of each request's columns.
std::vector<QM31> sample_block(Rank& rank, BlockReader& reader,
                               std::span<const SampleRequest> requests) {
  std::vector<SampleBatch> batches;
  for (const SampleRequest& request : requests) {
    SampleBatch& batch =
        batches.emplace_back(SampleBatch{reader.block().of(request.domain), request.point});
    for (const TableView& column : request.columns) {
      batch.columns.push_back(reader.read(column.block(request.domain.log_size, 0)).data);
    }
  }
  std::vector<QM31> samples = rank.ops().sample(batches);
  if (reader.block().log_count == 0) return samples;
  auto sample = samples.begin();
  for (const SampleRequest& request : requests) {
    const QM31 weight = weight_at(request.point, request.domain, reader.block());
    for (size_t i = 0; i < request.columns.size(); ++i, ++sample) *sample = *sample * weight;
  }
  return samples;
}

}  // namespace

std::vector<uint32_t> download(Rank& rank, TableView table) {
  const Cut cut = table.working_cut(rank);
  if (cut.is_whole()) return rank.ops().download(fetch_whole(rank, table).view);
  const uint32_t log_block = table.log_rows() - cut.log_blocks();
  std::vector<uint32_t> words(size_t{table.n_columns()} << table.log_rows());
  for (uint32_t turn = 0; turn < cut.n_turns(); ++turn) {
    const std::vector<Block> blocks = blocks_in_turn(rank, cut, turn);
    const std::vector<uint32_t> all =
        rank.all_gather(rank.ops().download(fetch(rank, table, blocks).view));
    for (size_t run = 0; run < blocks.size() * table.n_columns(); ++run) {
      const size_t first = (run % table.n_columns() << table.log_rows()) +
                           (size_t{blocks[run / table.n_columns()].index} << log_block);
      std::copy_n(&all[run << log_block], size_t{1} << log_block, &words[first]);
    }
  }
  return words;
}

Cut cut_of_coefficients(Cut cut) {
  return cut.log_ranks == 0 ? cut : Cut{cut.log_blocks(), cut.log_ranks};
}

Coefficients interpolate(Rank& rank, TableView values, Domain domain) {
  const Cut cut = values.working_cut(rank);
  Coefficients coefficients(
      Table(rank, values.n_columns(), values.log_rows(), cut_of_coefficients(cut)));
  const Pages out = coefficients.pages();
  fill_on_device(rank, out.local, cut, [&](size_t first, MatrixView columns) {
    interpolate_into(rank, values.columns(first, columns.n_columns), cut, domain,
                     {columns, out.paging});
  });
  return coefficients;
}

// One rank alone has no need of blocks.
void evaluate_into(Rank& rank, const Polynomials& polynomials, Table& values, size_t first_column) {
  const Cut cut = values.cut().log_ranks == 0 ? Cut{} : values.cut();
  const MatrixView out =
      values.pages().local.columns(first_column, polynomials.coefficients.n_columns());
  fill_on_device(rank, out, values.cut(), [&](size_t first, MatrixView columns) {
    std::vector<BlockTarget> targets;
    targets.reserve(cut.n_turns());
    for (uint32_t turn = 0; turn < cut.n_turns(); ++turn) {
      targets.push_back({blocks_in_turn(rank, cut, turn),
                         columns.block(columns.log_rows - floor_log2(cut.n_turns()), turn)});
    }
    evaluate_blocks(rank, polynomials.columns(first, columns.n_columns), targets);
  });
}

Table evaluate(Rank& rank, CoefficientsView coefficients, uint32_t log_rows) {
  const Cut cut =
      rank.cut_for(coefficients.log_rows()).with_bands(log_rows - coefficients.log_rows());
  if (rank.recomputes(cut)) return {Polynomials{coefficients}, log_rows, cut};
  Table values(rank, coefficients.n_columns(), log_rows, cut);
  evaluate_into(rank, {coefficients}, values, 0);
  return values;
}

Table table_for_extension(Rank& rank, TableView values, uint32_t log_rows) {
  return {rank, values.n_columns(), log_rows,
          rank.cut_for(values.log_rows()).with_bands(log_rows - values.log_rows())};
}

Table extend(Rank& rank, TableView values, Domain domain, uint32_t log_rows) {
  if (const std::optional<Polynomials> known = values.polynomials();
      known && known->coefficients.log_rows() == values.log_rows()) {
    return evaluate(rank, known->coefficients, log_rows);
  }
  const Cut cut = rank.cut_for(values.log_rows());
  if (rank.recomputes(cut))
    return evaluate(rank, interpolate(rank, values, domain).view(), log_rows);
  Table extension = table_for_extension(rank, values, log_rows);
  if (cut.log_ranks == 0) {
    fill_on_device(rank, extension.pages().local, cut, [&](size_t first, MatrixView out) {
      const Rows rows = fetch_whole(rank, values.columns(first, out.n_columns));
      transform(rank, {.in = rows.view, .from = domain, .evaluates = true, .out = out});
    });
    return extension;
  }
  if (suits_owners(rank, values, log_rows)) {
    extend_by_owners(rank, std::array{Extension{pages_of(values), domain, extension.pages()}});
    return extension;
  }
  const size_t batch = columns_in_batch(rank, values.log_rows() - cut.log_ranks + 2);
  rank.for_each_batch(values.n_columns(), batch, [&](size_t first, size_t count) {
    Coefficients coefficients(
        Table(rank.ops().pool(), count, values.log_rows(), cut_of_coefficients(cut)));
    interpolate_into(rank, values.columns(first, count), cut, domain, coefficients.pages());
    evaluate_into(rank, {coefficients.view()}, extension, first);
  });
  return extension;
}

Coefficients interpolate(Rank& rank, Table values) {
  const Domain domain = Domain::canonical(values.view().log_rows());
  if (!rank.recomputes(values.cut()) || rank.n_ranks() > 1) {
    return interpolate(rank, values.view(), domain);
  }
  const MatrixView rows = values.pages().local;
  transform(rank, {.in = rows, .from = domain, .out = rows});
  return Coefficients(std::move(values));
}

Table extend(Rank& rank, Table values, uint32_t log_rows) {
  if (!rank.recomputes(values.cut())) {
    return extend(rank, values.view(), Domain::canonical(values.view().log_rows()), log_rows);
  }
  return evaluate(rank, interpolate(rank, std::move(values)).view(), log_rows);
}

// Columns that must be remade are sampled apart, so that only one table is at a time.
std::vector<QM31> sample(Rank& rank, std::span<const SampleRequest> requests) {
  std::map<std::pair<Cut, size_t>, Sampling> groups;
  std::vector<const Storage*> sources{nullptr};
  size_t n_samples = 0;
  for (const SampleRequest& request : requests) {
    const Cut cut = rank.cut_for(request.domain.log_size);
    Sampling* group = nullptr;
    const Storage* latest = nullptr;
    for (const TableView& column : request.columns) {
      if (const Storage* source = Remade::source_of(column); group == nullptr || source != latest) {
        const size_t index = std::ranges::find(sources, latest = source) - sources.begin();
        if (index == sources.size()) sources.push_back(source);
        group = &groups[{cut, index}];
        group->requests.push_back({request.domain, request.point});
      }
      group->requests.back().columns.push_back(column);
      group->places.push_back(n_samples++);
    }
  }
  std::vector<QM31> samples(n_samples);
  for (const auto& [key, group] : groups) {
    const Cut cut = key.first;
    const Remade remade(rank, std::span(group.requests[0].columns).first(1));
    std::vector<QM31> sums(group.places.size());
    for (uint32_t turn = 0; turn < cut.n_turns(); ++turn) {
      BlockReader reader(rank, cut, turn);
      const std::vector<QM31> terms = sample_block(rank, reader, group.requests);
      for (size_t i = 0; i < sums.size(); ++i) sums[i] = sums[i] + terms[i];
    }
    if (cut.log_ranks != 0) rank.add_up(std::span(sums));
    for (size_t i = 0; i < sums.size(); ++i) samples[group.places[i]] = sums[i];
  }
  return samples;
}

// Execution order runs through every rank's rows, so each coordinate goes to one rank for its sum.
QM31 own_running_sum(Rank& rank, Table& table) {
  const Pages sums = table.pages().columns(table.view().n_columns() - 4, 4);
  if (!sums.paging.is_split()) {
    const QM31 total = rank.ops().running_sum(sums.local);
    return rank.index() == 0 ? total : QM31{};
  }
  const size_t share = std::max(1U, 4 / rank.n_ranks());
  std::vector<Piece> pieces(rank.n_ranks());
  for (size_t i = 0; i < 4 / share; ++i) pieces[i] = {i * share, share};
  const Piece& piece = pieces[rank.index()];
  Matrix own(rank.ops().pool(), piece.n_columns, sums.log_rows());
  gather(rank, sums, pieces, own.view());
  const QM31 own_total = piece.n_columns == 0 ? QM31{} : rank.ops().running_sum(own.view());
  scatter(rank, own.view(), pieces, sums);
  QM31 total{};
  for (size_t k = 0; k < piece.n_columns; ++k) total[piece.first_column + k] = own_total[k];
  return total;
}

}  // namespace gyre::shard
