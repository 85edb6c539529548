/* Before and after: widths, changes and noise. The rules are those of render/comparison.c. */
/* exported Comparison */

class Comparison {
    /**
     * @param {ComparisonSettings} settings
     * @param {Cost} whole
     * @param {number} deviations How many standard errors a change needs to be more than noise.
     */
    constructor(settings, whole, deviations) {
        this.deviations = deviations;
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

    /**
     * What the shares after are of. Unless the sides were scaled to one total that is the total
     * before, as in `reflame diff --table`, so that the two shares differ by the change.
     */
    wholeAfter() {
        return this.settings.normalized ? this.whole.weight : this.whole.baseline;
    }

    /**
     * The change in percentage points, as "+1.25".
     * @param {Cost} cost
     */
    points(cost) {
        const points = 100 * this.change(cost);
        return Math.abs(points) < 1e-9 ? "0.00" : `${points > 0 ? "+" : ""}${points.toFixed(2)}`;
    }

    /** @param {Cost} cost */
    isNoise(cost) {
        const {whole, deviations} = this;
        const {normalized, samplesBefore, samplesAfter} = this.settings;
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
     * @param {Settings} settings
     */
    paint(cost, {shades, samePaint, morePaint, lessPaint}) {
        const before = cost.baseline * this.scale;
        const relative = (cost.weight - before) / Math.max(cost.weight, before);
        if (!(Math.abs(relative) > 1e-9) || this.isNoise(cost))
            return samePaint;
        const ramp = relative > 0 ? morePaint : lessPaint;
        return ramp + Math.round(Math.sqrt(Math.abs(relative)) * (shades - 1));
    }
}
