/* For the parity tests: copy_model MODEL OUT [LABEL...] reads a model into the flat layout and
 * saves it again. It prints whether the head was "stored" or "seeded". */
#include "checkpoints/checkpoint.h"
#include "checkpoints/hub.h"

int main(int argc, char **argv) {
    lyre_error error = {"usage: copy_model MODEL OUT [LABEL...]"};
    lyre_path folder;
    bool ok = argc >= 3 && lyre_resolve_model(argv[1], stderr, &folder, &error);
    lyre_checkpoint *checkpoint = ok ? lyre_checkpoint_open(folder.text, &error) : NULL;
    ok = checkpoint &&
         (argc == 3 ||
          lyre_checkpoint_set_labels(checkpoint, (const char *const *)argv + 3, argc - 3, &error));
    float *weights = ok ? lyre_checkpoint_weights(checkpoint, 1, &error) : NULL;
    ok = weights && lyre_checkpoint_save(checkpoint, weights, NULL, argv[2], &error);
    if (ok)
        puts(checkpoint->has_head ? "stored" : "seeded");
    else
        fprintf(stderr, "%s\n", error.message);
    free(weights);
    lyre_checkpoint_free(checkpoint);
    return ok ? 0 : 1;
}
