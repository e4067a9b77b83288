#include "app/run/progress.h"

#include "core/base/clock.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR = 24 };

ts_formatted ts_format_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 1024 && unit + 1 < TS_COUNT(units); unit++)
        bytes /= 1024;
    ts_formatted out;
    snprintf(out.text, sizeof out.text, "%.*f %s", unit > 0 && bytes < 100, bytes, units[unit]);
    return out;
}

ts_formatted ts_format_seconds(double seconds)
{
    ts_formatted out;
    if (seconds < 60)
        snprintf(out.text, sizeof out.text, "%.*f s", seconds < 10 ? 2 : 0, seconds);
    else if (seconds < 3600)
        snprintf(out.text, sizeof out.text, "%d min %d s", (int)seconds / 60, (int)seconds % 60);
    else
        snprintf(out.text, sizeof out.text, "%.0f h %d min", floor(seconds / 3600), (int)fmod(seconds / 60, 60));
    return out;
}

ts_progress ts_progress_start(int64_t done, int64_t total, int64_t bytes)
{
    const bool terminal = isatty(STDERR_FILENO);
    const double now = ts_seconds();
    return (ts_progress){.terminal = terminal,
                         .first = done,
                         .total = total,
                         .earlier_bytes = bytes,
                         .started = now,
                         .due = now + (terminal ? 0.2 : 2)};
}

void ts_progress_show(ts_progress *progress, int64_t done, int64_t bytes)
{
    const double now = ts_seconds();
    if (now < progress->due || done == progress->first)
        return;
    const double spent = now - progress->started;
    const double part = (double)done / (double)progress->total;
    const ts_formatted size = ts_format_bytes((double)bytes);
    const ts_formatted rate = ts_format_bytes((double)(bytes - progress->earlier_bytes) / spent);
    const ts_formatted left =
        ts_format_seconds(spent * (double)(progress->total - done) / (double)(done - progress->first));
    if (progress->terminal)
        fprintf(stderr, "\r[%-*.*s] %3.0f%%  %s  %s/s  %s left\033[K", BAR, (int)(part * BAR),
                "========================", floor(100 * part), size.text, rate.text, left.text);
    else
        fprintf(stderr, "treeslice: %.0f%%, %s at %s/s, %s left\n", floor(100 * part), size.text, rate.text, left.text);
    progress->drawn = progress->terminal;
    progress->due = now + (progress->terminal ? 0.1 : fmin(spent, 60));
}

void ts_progress_end(ts_progress *progress)
{
    if (progress->drawn)
        fputs("\r\033[K", stderr);
    progress->drawn = false;
}
