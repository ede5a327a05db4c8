// Reads real samples as text, pads them with zeros to a power of two, and prints the real and
// imaginary parts of their spectrum, one bin a line:
//
//     seq 8 | mono Spectrum.exe
using System;
using System.Linq;
using System.Numerics;
using Fftd;
using static System.Globalization.CultureInfo;

static class Spectrum
{
    static Complex[] Transform(double[] samples)
    {
        long points = 1;
        while (points < samples.Length)
            points *= 2;

        var time = new Axis { Role = Role.Halved, Extent = samples.Length, Length = points };
        var bins = new Complex[points / 2 + 1];
        using (var client = Client.Connect())
            client.Execute(client.Plan(Element.Float64, Element.Complex128, time), samples, bins);
        return bins;
    }

    static int Main()
    {
        CurrentCulture = InvariantCulture;
        try {
            var words = Console.In.ReadToEnd().Split().Where(word => word != "");
            var samples = words.Select(double.Parse).ToArray();
            if (samples.Length == 0)
                throw new FormatException("there are no samples");
            foreach (var bin in Transform(samples))
                Console.WriteLine($"{bin.Real:G17} {bin.Imaginary:G17}");
            return 0;
        } catch (Exception error) when (error is FftdException || error is FormatException) {
            Console.Error.WriteLine($"Spectrum: {error.Message}");
            return 1;
        }
    }
}
