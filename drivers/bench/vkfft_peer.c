// VkFFT's forward transforms of a real float32 volume on the card, from one array into another.
#include <stdbool.h>

#define VKFFT_BACKEND 1
#include <vkFFT.h>

typedef struct {
  VkFFTApplication application;
  CUdevice device;
  void* input;
  void* output;
} Peer;

/// A DFT, or a DCT-II. Returns null if VkFFT refuses.
Peer* vkfft_plan(const int64_t* shape, bool cosines, void* input, void* output) {
  Peer* peer = calloc(1, sizeof *peer);
  if (peer == NULL) return NULL;
  peer->input = input;
  peer->output = output;
  const VkFFTConfiguration configuration = {
      .FFTdim = 3,
      .size = {shape[2], shape[1], shape[0]},
      .device = &peer->device,
      .performR2C = !cosines,
      .performDCT = cosines ? 2 : 0,
      .makeForwardPlanOnly = 1,
      .isInputFormatted = 1,
      .inputBufferStride = {shape[2], shape[2] * shape[1], shape[2] * shape[1] * shape[0]},
      .inputBuffer = &peer->input,
      .buffer = &peer->output};
  if (cuCtxGetDevice(&peer->device) == CUDA_SUCCESS &&
      initializeVkFFT(&peer->application, configuration) == VKFFT_SUCCESS)
    return peer;
  free(peer);
  return NULL;
}

/// Only queues the work, on the default stream.
bool vkfft_run(Peer* peer) {
  VkFFTLaunchParams parameters = {0};
  return VkFFTAppend(&peer->application, -1, &parameters) == VKFFT_SUCCESS;
}

void vkfft_destroy(Peer* peer) {
  deleteVkFFT(&peer->application);
  free(peer);
}
