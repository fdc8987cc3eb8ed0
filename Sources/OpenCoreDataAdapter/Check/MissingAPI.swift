/// API that code for Apple's platforms uses and that Linux lacks, with what to do about it.
///
/// Each list is of words between spaces. A final `*` stands for the rest of a name, and `name(a:b:` for a call whose
/// labels start so. `-Name` is an exception to a `*`. `name(\` and `name(#selector` stand for a call with such a first argument.
struct MissingAPI {
    /// Nothing is missing if one of these modules can be imported.
    var suppliedBy: String = ""
    /// Types, functions and constants.
    var names: String = ""
    /// Names so ordinary that they count only in a file that imports one of `suppliedBy`.
    var commonNames: String = ""
    /// Members of any type.
    var members: String = ""
    /// Follows the name in a message.
    let advice: String

    /// The imports of these stay in adapted source, and fail.
    static let undroppedModules: Set<String> = Set(
        """
        Accelerate Accessibility AccessorySetupKit Accounts ActivityKit AdServices AdSupport AddressBook AlarmKit \
        AppIntents AppTrackingTransparency AppleArchive ApplicationServices ARKit AudioToolbox AuthenticationServices \
        AVFAudio AVKit BackgroundAssets BackgroundTasks CallKit Carbon CarPlay CFNetwork Charts ClassKit ClockKit \
        CommonCrypto Compression ContactsUI CoreAudio CoreBluetooth CoreHaptics CoreLocationUI CoreMedia CoreMIDI \
        CoreML CoreMotion CoreNFC CoreTelephony CoreText CoreTransferable CoreVideo CoreWLAN CreateML CryptoKit \
        CryptoTokenKit DeveloperToolsSupport DeviceActivity DeviceCheck DiskArbitration EventKit EventKitUI \
        ExternalAccessory FamilyControls FileProvider FinanceKit FoundationModels GameController GameKit GameplayKit \
        GroupActivities HealthKit HealthKitUI HomeKit ImageIO Intents IntentsUI IOKit IOSurface JavaScriptCore \
        LinkPresentation LocalAuthentication MachO ManagedSettings MediaPlayer Messages MessageUI Metal MetalKit \
        MetricKit MultipeerConnectivity MusicKit NaturalLanguage NearbyInteraction Network NetworkExtension \
        NotificationCenter PassKit PDFKit PencilKit PhotosUI PushKit Quartz QuickLook QuickLookThumbnailing RealityKit \
        ReplayKit SafariServices SceneKit ScreenCaptureKit SensorKit ServiceManagement ShazamKit simd Social \
        SoundAnalysis Speech SpriteKit StoreKit Symbols System SystemConfiguration TabularData TipKit Translation TVUIKit \
        UserNotifications UserNotificationsUI VideoToolbox Vision VisionKit WatchConnectivity WeatherKit WebKit \
        WorkoutKit XPC
        """.split(separator: " ").map(String.init))

    static let appleModules: Set<String> = undroppedModules.union(SourceAdapter.appleOnlyModules)

    static let fence: String =
        "put the code under #if !os(Linux), or leave the file out with // coredata-adapt: !PATH in Linux.swift."

    /// What Core Data lacks is not here: it is marked unavailable, and so the compiler explains it.
    static let all: [MissingAPI] = [
        MissingAPI(
            suppliedBy: "Combine OpenCombine",
            names: """
                AnyCancellable AnyPublisher AnySubscriber CurrentValueSubject ObservableObject \
                ObservableObjectPublisher PassthroughSubject Published Publishers Subscribers
                """,
            commonNames:
                "Cancellable Deferred Empty Fail Future Just Publisher Scheduler Subject Subscriber Subscription",
            members: "eraseToAnyPublisher objectWillChange publisher(for: sink(receiveCompletion: sink(receiveValue:",
            advice: "is from Combine, which Linux lacks. Add OpenCombine to the target's dependencies, or \(fence)"),
        framework(
            "UIKit",
            names: "UI* -UIDocument -UIManagedDocument NSTextAttachment NSParagraphStyle NSMutableParagraphStyle"),
        framework(
            "AppKit Cocoa",
            names: """
                NSAlert NSApp NSApplication* NSArrayController NSBezierPath NSBitmapImageRep NSButton NSCollectionView* \
                NSColor NSDocument NSEvent NSFont NSImage* NSMenu* NSObjectController NSOutlineView* NSPasteboard* \
                NSResponder NSScreen NSTable* NSTextField NSTextView NSTreeController NSView* NSWindow* NSWorkspace
                """),
        framework(
            "SwiftUI", names: "EnvironmentObject FetchedResults ObservedObject SectionedFetch* StateObject",
            commonNames: """
                App AppStorage Binding Button Color Environment EnvironmentKey EnvironmentValues FetchRequest Font \
                ForEach HStack Image List LocalizedStringKey PreviewProvider Scene State Text View ViewBuilder \
                ViewModifier VStack withAnimation
                """),
        framework(
            "os OSLog",
            names: "os_signpost os_activity* OSLogStore OSLogEntry* OSLogPosition OSLogEnumerator OSSignpost*"),
        framework("CloudKit", names: "CK*"),
        framework("CoreLocation MapKit", commonNames: "CL* MK*"),
        framework("CoreGraphics", names: "CGAffineTransform CGColor* CGContext CGImage* CGPath"),
        framework("CoreImage", commonNames: "CI*"),
        framework("CoreSpotlight", commonNames: "CS*"),
        framework("AVFoundation", commonNames: "AV*"),
        framework("Contacts", commonNames: "CN*"),
        framework("Photos", commonNames: "PH*"),
        framework("QuartzCore", commonNames: "CA*"),
        framework("Security", commonNames: "SecItem* SecKey* SecRandom* kSec*"),
        MissingAPI(
            suppliedBy: "SwiftData",
            commonNames: "FetchDescriptor Model ModelConfiguration ModelContainer ModelContext",
            advice: "is from SwiftData. Add OpenCoreData's product of that name to the target's dependencies."),
        framework("UniformTypeIdentifiers MobileCoreServices CoreServices", commonNames: "UTType* kUTType*"),
        framework("WatchKit WidgetKit", commonNames: "WK* WidgetCenter"),
        MissingAPI(
            names: "NSFileCoordinator NSFilePresenter NSHashTable NSMapTable NSPointerArray NSUbiquitousKeyValueStore",
            advice: "is missing from Foundation on Linux. Replace it, \(fence)"),
        MissingAPI(
            names: "objc_* class_* method_* sel_* object_* ivar_* imp_* protocol_* property_* NSProtocolFromString",
            members: """
                responds(to: instancesRespond(to: perform(_:with: perform(#selector performSelector* \
                scheduledTimer(timeInterval:target: forwardingTarget(for:
                """,
            advice: "needs the Objective-C run time, which Linux lacks. Use a protocol or a closure, \(fence)"),
        MissingAPI(
            members: "publisher(\\",
            advice: "is a part of key-value observing that Linux lacks. Use observe(_:options:changeHandler:), \(fence)"
        ),
    ]

    private static func framework(_ modules: String, names: String = "", commonNames: String = "") -> MissingAPI {
        MissingAPI(
            suppliedBy: modules, names: names, commonNames: commonNames,
            advice: "is from \(modules.prefix { $0 != " " }), which Linux lacks. Declare a stand-in, \(fence)")
    }
}
