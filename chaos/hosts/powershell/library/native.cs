// C# 5, which is what PowerShell 5.1 compiles.
using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

public static class ChaosNative
{
    const int MayTerminate = 0x1, MaySuspend = 0x800, MoreData = 234;

    [StructLayout(LayoutKind.Sequential, CharSet = CharSet.Unicode)]
    struct Holder  // RM_PROCESS_INFO
    {
        public int Id, StartedLow, StartedHigh;
        [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 256)] public string Application;
        [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 64)] public string Service;
        public int Type, Status, Session, Restartable;
    }

    [DllImport("kernel32", SetLastError = true)]
    static extern SafeWaitHandle OpenProcess(int access, bool inherit, int id);
    [DllImport("kernel32", SetLastError = true)]
    static extern bool TerminateProcess(SafeWaitHandle process, uint status);
    [DllImport("ntdll")] static extern int NtSuspendProcess(SafeWaitHandle process);
    [DllImport("ntdll")] static extern int NtResumeProcess(SafeWaitHandle process);
    [DllImport("kernel32", SetLastError = true)]
    static extern bool GetFileInformationByHandle(SafeFileHandle file, [Out] uint[] information);
    [DllImport("rstrtmgr", CharSet = CharSet.Unicode)]
    static extern int RmStartSession(out uint session, int flags, System.Text.StringBuilder key);
    [DllImport("rstrtmgr", CharSet = CharSet.Unicode)]
    static extern int RmRegisterResources(uint session, int count, string[] files, int a, IntPtr b, int c, IntPtr d);
    [DllImport("rstrtmgr")]
    static extern int RmGetList(uint session, out int needed, ref int count, [In, Out] Holder[] holders, out int reasons);
    [DllImport("rstrtmgr")] static extern int RmEndSession(uint session);

    static SafeWaitHandle Open(int id, int access)
    {
        // Without this privilege, an administrator may not open a process of a run account.
        System.Diagnostics.Process.EnterDebugMode();
        SafeWaitHandle process = OpenProcess(access, false, id);
        if (process.IsInvalid) throw new Win32Exception();
        return process;
    }

    static void Check(int status)
    {
        if (status != 0) throw new InvalidOperationException("Windows answered with status 0x" + status.ToString("X"));
    }

    public static void Suspend(int id) { using (var process = Open(id, MaySuspend)) Check(NtSuspendProcess(process)); }

    public static void Resume(int id) { using (var process = Open(id, MaySuspend)) Check(NtResumeProcess(process)); }

    // Ends it with the status of an access violation.
    public static void Crash(int id)
    {
        using (var process = Open(id, MayTerminate))
            if (!TerminateProcess(process, 0xC0000005)) throw new Win32Exception();
    }

    // Volume and file index. A creation time wouldn't do: a new log inherits that of the one just rotated.
    public static string Identity(System.IO.FileStream file)
    {
        var fields = new uint[13];  // BY_HANDLE_FILE_INFORMATION
        if (!GetFileInformationByHandle(file.SafeFileHandle, fields)) throw new Win32Exception();
        return fields[7] + "-" + fields[11] + "-" + fields[12];
    }

    // The Restart Manager knows which processes have these files open.
    public static int[] Holders(string[] files)
    {
        uint session;
        Check(RmStartSession(out session, 0, new System.Text.StringBuilder(64)));
        try
        {
            Check(RmRegisterResources(session, files.Length, files, 0, IntPtr.Zero, 0, IntPtr.Zero));
            Holder[] holders;
            int needed = 0, reasons, count, status;
            do
            {
                // A list that is too short comes back unfilled.
                holders = new Holder[count = needed + 16];
                status = RmGetList(session, out needed, ref count, holders, out reasons);
            } while (status == MoreData);
            Check(status);
            var ids = new List<int>();
            for (int i = 0; i < count; i++) ids.Add(holders[i].Id);
            return ids.ToArray();
        }
        finally { RmEndSession(session); }
    }
}
