/* The shape of cotrain's network. A member's block holds every view's encoder, then the head, then
 * every view's decoder, if it has any; so what stage 2 trains is the block's beginning. */
#ifndef GRAFT_NETWORK_H
#define GRAFT_NETWORK_H

#include "host/cotrain/chain.h"
#include "host/run/model.h"

int32_t autoencoder_rounds(const settings *chosen);
bool has_supervised_stage(const settings *chosen);

chain encoder_chain(const graft_model *model, int32_t view);

/* w_share, whose output is the joint code, and the layers above it. */
chain head_chain(const graft_model *model);

/* The encoder's mirror. For a sparse view, the last weights lie as [words, nodes]. */
chain decoder_chain(const graft_model *model, int32_t view);

int64_t supervised_size(const graft_model *model);
int64_t network_size(const graft_model *model);

bool network_describe(graft_model *model);

/* Xavier's weights for every member. Layers are numbered for their draws in the block's order. */
void network_randomise(device *on, const graft_model *model, float *network);

#endif
