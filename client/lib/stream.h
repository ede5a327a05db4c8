/* A recipe, applied to a signal that arrives in pieces. */
#ifndef LIB_STREAM_H
#define LIB_STREAM_H

#include "client/lib/recipe.h"

/* Keeps nothing of the recipe or the client. `options` may be NULL. */
enum fftd_status stream_open(const struct fftd_client *client, const struct recipe *recipe,
                             const struct fftd_stream_options *options,
                             struct fftd_stream **stream);

#endif
