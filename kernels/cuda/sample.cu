/* The words of a step of the sampled decoder. A word's place follows from two sums over the words
 * before it, so choosing them is one scan. */
#include "kernels/cuda/philox.cuh"
#include "kernels/cuda/threads.cuh"
#include "kernels/sampling.h"

static_assert(CHOICE_SCRATCH >= 2 * BLOCK);

static __global__ void total_words(choose_words_args a, int32_t blocks)
{
    stretch words = my_stretch(a.sample.vocabulary, blocks);
    word_tally mine = tally_words(&a, words.first, words.end);
    leave_total(mine.present, a.scratch);
    leave_total(mine.mass, a.scratch + BLOCK);
}

static __global__ void fill_places(choose_words_args a, int32_t blocks)
{
    stretch words = my_stretch(a.sample.vocabulary, blocks);
    word_tally mine = tally_words(&a, words.first, words.end);
    running_sum present = grid_scan(mine.present, a.scratch, blocks);
    running_sum mass = grid_scan(mine.mass, a.scratch + BLOCK, blocks);
    word_tally all = {present.total, mass.total};
    comb teeth = comb_for(&a, all, gpu_draw(a.stream, 0, *a.step, 0, 0));
    place_words(&a, teeth, {present.before, mass.before}, words.first, words.end);
    for (int64_t place = places_for(teeth, all) + my_item(); place <= a.sample.places;
         place += (int64_t)blocks * BLOCK)
        fill_place(&a.sample, place, a.sample.vocabulary, SPARE_LOGIT);
}

void cuda_choose_words(device *on, const choose_words_args *a)
{
    int32_t blocks = scan_blocks(a->sample.vocabulary);
    if (blocks > 1)
        LAUNCH(on, total_words, blocks, BLOCK, *a, blocks);
    LAUNCH(on, fill_places, blocks, BLOCK, *a, blocks);
}

/* A thread for each place, and for each entry, which searches for its word. */
static __global__ void renumber_entries(renumber_args a)
{
    const sparse_batch &x = a.batch;
    int64_t i = my_item();
    if (i <= a.sample.places)
        a.column_starts[i] = x.column_starts[a.sample.words[i]];
    if (i >= x.row_starts[x.rows])
        return;
    int32_t word = x.columns[i], place = 0;
    for (int32_t end = a.sample.places; place < end;) {
        int32_t middle = place + (end - place) / 2;
        if (a.sample.words[middle] < word)
            place = middle + 1;
        else
            end = middle;
    }
    a.columns[i] = place < a.sample.places ? place : -1;
    a.values[i] = place < a.sample.places ? x.values[i] : 0;
}

void cuda_renumber(device *on, const renumber_args *a)
{
    LAUNCH(on, renumber_entries, thread_each(std::max(a->batch.capacity, a->sample.places + 1)),
           BLOCK, *a);
}

static __global__ void copy_words(gather_words_args a)
{
    int64_t place = my_row(), nodes = a.whole.inputs;
    if (place >= a.sample.places)
        return;
    int64_t word = word_in(&a.sample, place), from = my_member() * a.whole.stride,
            to = my_member() * a.sampled.stride;
    for (int64_t j = my_lane(); j < nodes; j += WARP)
        a.sampled.weights[to + place * nodes + j] =
            word < 0 ? 0 : a.whole.weights[from + word * nodes + j];
    if (my_lane() == 0)
        a.sampled.bias[to + place] =
            (word < 0 ? 0 : a.whole.bias[from + word]) + a.sample.offsets[place];
}

void cuda_gather_words(device *on, const gather_words_args *a)
{
    LAUNCH(on, copy_words, warp_each(a->sample.places, a->members), BLOCK, *a);
}
