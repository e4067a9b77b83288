/* Messages between the root and one slot of a worker. Private to partition.
 *
 *     root                                  worker
 *     a transfer of the batch's input    ->
 *                                        <- the batch's summary
 *     the summary of those before it     ->
 *                                        <- a transfer of its encoded output, or of its error
 *
 * The slot's number is the tag of all four, and MPI keeps them in order. Nothing here blocks. */
#pragma once

#include "partition/mpi/handles.h"
#include "partition/mpi/mailbox.h"
#include "partition/mpi/slot.h"

typedef struct {
    int rank, tag;
} ts_channel;

void ts_summary_send(const ts_comm *comm, ts_channel channel, const ts_summary *summary, MPI_Request *request);
void ts_summary_receive(const ts_comm *comm, ts_channel channel, ts_summary *summary, MPI_Request *request);

/* The batch index which tells a worker's slot that no more will come. */
enum { TS_NO_MORE_BATCHES = -1 };

typedef enum { TS_INPUTS, TS_OUTPUTS } ts_payload;

/* A slot's buffers on their way: a header, then a message for each that is not empty. Starts zeroed. */
typedef struct {
    const ts_comm *comm;
    const ts_work *work;
    const ts_mailboxes *mailboxes;
    ts_slot *slot;

    struct ts_transfer_header *header;
    ts_buffer *buffers; /* once they have arrived: the slot's own, or `views` of a mailbox */
    ts_buffer *views;
    int count;
    ts_channel channel;
    bool awaits_header;
    MPI_Request *requests;
    int pending;
} ts_transfer;

/* The first four members are set, and borrowed. */
ts_status ts_transfer_init(ts_transfer *transfer, ts_error *error);
void ts_transfer_free(ts_transfer *transfer);

/* `mailbox` is where the buffers have been put already, or TS_NO_MAILBOX. */
void ts_transfer_send(ts_transfer *transfer, ts_channel channel, ts_payload payload, int64_t mailbox);

/* Begins the slot anew once the header arrives. */
void ts_transfer_receive(ts_transfer *transfer, ts_channel channel, ts_payload payload);

/* Moves a transfer along, and says whether it has wholly left or arrived. */
bool ts_transfer_done(ts_transfer *transfer);

/* Waits for one that is being sent. */
void ts_transfer_wait(ts_transfer *transfer);
