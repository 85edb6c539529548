/* Before and after: widths, changes and noise. The rules are those of render/comparison.c. */
/* exported Comparison */

class Comparison {
    /**
     * @param {ComparisonSettings} settings
     * @param {Cost} whole
     */
    constructor(settings, whole) {
        this.settings = settings;
        this.whole = whole;
        /** What a weight of the baseline is multiplied by. */
        this.scale = settings.normalized && whole.baseline && whole.weight ?
            whole.weight / whole.baseline : 1;
    }

    /**
     * The change as a fraction of the baseline's total.
     * @param {Cost} cost
     */
    change(cost) {
        const before = this.whole.baseline * this.scale;
        return (cost.weight - cost.baseline * this.scale) / (before || this.whole.weight);
    }

    /** @param {Cost} cost */
    isNoise(cost) {
        const {whole} = this;
        const {normalized, samplesBefore, samplesAfter, deviations} = this.settings;
        if (!samplesBefore || !samplesAfter || !whole.baseline || !whole.weight)
            return false;
        if (!normalized) {
            const variance = cost.baseline * whole.baseline / samplesBefore +
                cost.weight * whole.weight / samplesAfter;
            return (cost.weight - cost.baseline) ** 2 <= deviations ** 2 * variance;
        }
        const before = cost.baseline / whole.baseline;
        const after = cost.weight / whole.weight;
        const both = (before * samplesBefore + after * samplesAfter) /
            (samplesBefore + samplesAfter);
        const variance = both * (1 - both) * (1 / samplesBefore + 1 / samplesAfter);
        return (after - before) ** 2 <= deviations ** 2 * variance;
    }

    /**
     * @param {Cost} cost
     * @param {number} shades
     */
    paint(cost, shades) {
        const before = cost.baseline * this.scale;
        const relative = (cost.weight - before) / Math.max(cost.weight, before);
        if (!(Math.abs(relative) > 1e-9) || this.isNoise(cost))
            return this.settings.samePaint;
        const ramp = relative > 0 ? this.settings.morePaint : this.settings.lessPaint;
        return ramp + Math.round(Math.sqrt(Math.abs(relative)) * (shades - 1));
    }
}
