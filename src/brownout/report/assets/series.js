// Decode one match's samples, and reduce them to a plot's resolution. series.py describes the format.
"use strict";

const MISSING_VALUE = -32768;

async function decodeSeries({ packed, scales, timeSegments, samplePeriod, mechanisms, threshold, lag }) {
  const deflated = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const sampleCount = bytes.length / 2 / scales.length;
  const series = {};
  scales.forEach(([name, scale], seriesIndex) => {
    const values = (series[name] = new Float32Array(sampleCount));
    const offset = 2 * sampleCount * seriesIndex;
    for (let index = 0, quantized = 0; index < sampleCount; index++) {
      const delta = bytes[offset + index] + (bytes[offset + sampleCount + index] << 8);
      quantized = ((quantized + delta) << 16) >> 16; // wraps as a 16-bit integer
      values[index] = quantized === MISSING_VALUE ? NaN : quantized * scale;
    }
  });
  const time = new Float64Array(sampleCount);
  timeSegments.forEach(([start, startTime], segmentIndex) => {
    const end = timeSegments[segmentIndex + 1]?.[0] ?? sampleCount;
    for (let index = start; index < end; index++) time[index] = startTime + (index - start) * samplePeriod;
  });
  return { time, series, samplePeriod, mechanisms, threshold, lag };
}

// Return the index of the value in the sorted array `time` that is nearest to `target`.
function findNearestIndex(time, target) {
  let [low, high] = [0, time.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (time[middle] <= target) low = middle;
    else high = middle;
  }
  return target - time[low] <= time[high] - target ? low : high;
}

// Split the samples from `startTime` to `endTime` into about `bucketCount` half-open index ranges.
// The boundaries are multiples of the bucket size, so that panning does not change a line's shape.
function splitIntoBuckets(time, startTime, endTime, bucketCount) {
  const start = Math.max(findNearestIndex(time, startTime) - 1, 0);
  const end = Math.min(findNearestIndex(time, endTime) + 2, time.length);
  const size = Math.max(Math.floor((end - start) / bucketCount), 1);
  const buckets = [];
  for (let index = start - (start % size); index < end; index += size) {
    buckets.push([index, Math.min(index + size, time.length)]);
  }
  return buckets;
}

// Return the indices of the minimum and the maximum in a bucket, or of a NaN if it has no other value.
function findExtremeIndices(values, [start, end]) {
  let [minIndex, maxIndex] = [start, start];
  for (let index = start + 1; index < end; index++) {
    if (values[index] < values[minIndex] || Number.isNaN(values[minIndex])) minIndex = index;
    if (values[index] > values[maxIndex] || Number.isNaN(values[maxIndex])) maxIndex = index;
  }
  return [minIndex, maxIndex];
}

// Keep each bucket's minimum and maximum, so that a one-sample dip shows at any zoom.
function decimateMinMax(time, values, buckets) {
  const indices = buckets.flatMap((bucket) =>
    [...new Set(findExtremeIndices(values, bucket))].sort((a, b) => a - b),
  );
  return { x: indices.map((index) => time[index]), y: indices.map((index) => values[index]) };
}

// Keep each bucket's mean, so that stacked areas stay proportional to charge.
function decimateMean(time, values, buckets) {
  const getMean = ([start, end]) =>
    values.subarray(start, end).reduce((sum, value) => sum + value, 0) / (end - start);
  return { x: buckets.map(([start, end]) => time[(start + end - 1) >> 1]), y: buckets.map(getMean) };
}

// Return the half-open index range of each run of buckets in which `flags` is ever set.
function findFlaggedRanges(flags, buckets) {
  const ranges = [];
  for (const [start, end] of buckets.filter((bucket) => flags.subarray(...bucket).includes(1))) {
    if (ranges.at(-1)?.[1] === start) ranges.at(-1)[1] = end;
    else ranges.push([start, end]);
  }
  return ranges;
}
