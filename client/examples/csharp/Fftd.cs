// The part of libfftd that Spectrum.cs needs, through P/Invoke. Names follow fftd_types.h.
using System;
using System.Numerics;
using System.Runtime.InteropServices;

namespace Fftd
{
    enum Element : uint { Float32 = 1, Float64 = 2, Complex64 = 3, Complex128 = 4 }
    enum Direction : uint { Forward = 1, Inverse = 2 }
    enum Role : uint { Batch = 0, Fft = 1, Halved = 2 }

    [StructLayout(LayoutKind.Sequential)]
    struct Axis
    {
        public long Extent, Length, InStride, OutStride;
        public Role Role;
        public uint Flags;
        public long Lead, SecondExtent, SecondStride;
    }

    [StructLayout(LayoutKind.Sequential)]
    struct Description
    {
        public const int MaxAxes = 32;

        public uint Size;
        public Element InType, OutType;
        public Direction Direction;
        public uint Scaling, Backend, Rank, Reserved;
        [MarshalAs(UnmanagedType.ByValArray, SizeConst = MaxAxes)] public Axis[] Axes;
        public uint Operation, Result, Steps, SecondType;
        public long Hop;
        public double InOffset, InScale, Gain;
    }

    sealed class FftdException : Exception
    {
        public FftdException(string message) : base(message) { }
    }

    /// <summary>A connection. Disposing of it frees its plans too.</summary>
    sealed class Client : SafeHandle
    {
        Client() : base(IntPtr.Zero, ownsHandle: true) { }

        public override bool IsInvalid => handle == IntPtr.Zero;

        public static Client Connect()
        {
            Check(fftd_connect(IntPtr.Zero, out Client client));
            return client;
        }

        /// <summary>Plans for packed row-major arrays with these axes.</summary>
        public ulong Plan(Element input, Element output, params Axis[] axes)
        {
            var description = new Description {
                Size = (uint)Marshal.SizeOf<Description>(),
                InType = input,
                OutType = output,
                Direction = Direction.Forward,
                Rank = (uint)axes.Length,
                Axes = new Axis[Description.MaxAxes],
            };
            axes.CopyTo(description.Axes, 0);
            Check(fftd_pack(ref description));
            Check(fftd_plan_create(this, ref description, out ulong plan));
            return plan;
        }

        // The runtime pins both arrays for the length of the call.
        public void Execute(ulong plan, double[] input, Complex[] output) =>
            Check(fftd_execute(this, plan, input, 8 * (ulong)input.LongLength,
                               output, 16 * (ulong)output.LongLength, 0));

        protected override bool ReleaseHandle()
        {
            fftd_disconnect(handle);
            return true;
        }

        static void Check(int status)
        {
            if (status != 0)
                throw new FftdException(Marshal.PtrToStringAnsi(fftd_error()));
        }

        const string Library = "libfftd.so.0";

        // Not a string, because the runtime would free that.
        [DllImport(Library)] static extern IntPtr fftd_error();
        [DllImport(Library)] static extern int fftd_connect(IntPtr options, out Client client);
        [DllImport(Library)] static extern void fftd_disconnect(IntPtr client);
        [DllImport(Library)] static extern int fftd_pack(ref Description description);
        [DllImport(Library)] static extern int fftd_plan_create(
            Client client, ref Description description, out ulong plan);
        [DllImport(Library)] static extern int fftd_execute(
            Client client, ulong plan, double[] input, ulong inputBytes,
            [Out] Complex[] output, ulong outputBytes, uint flags);
    }
}
